"""AMD's probes of operand selection, other lanes, LDS, memory and WMMA."""

from collections.abc import Iterator

from suite.probe import Probe

DPP_CONTROLS = [
    "quad_perm:[2,0,3,1]",
    "row_shl:3",
    "row_shr:5 bound_ctrl:1",
    "row_ror:7 row_mask:0x5 bank_mask:0xb",
    "row_mirror",
    "row_half_mirror",
    "row_share:9",
    "row_xmask:6",
    "dpp8:[7,0,0,2,5,1,3,6]",
]
ROW = {"in": "v4, v5, v6, v7"}


def selections(generation: int) -> Iterator[Probe]:
    yield Probe("output modifier", ["v_add_f32 v10, -v4, |v5| mul:4"], {"ieee": "0", "denorm32": "0"})
    yield Probe("op_sel", ["v_fma_f16 v10, v4, v5, v6 op_sel:[1,0,1,1]"], {"in": "v4, v5, v6, v10", "out": "v10:b32"})
    yield Probe("packed halves", ["v_pk_add_f16 v10, v4, v5 op_sel:[1,0] op_sel_hi:[0,1] neg_lo:[1,0] neg_hi:[0,1]"])
    if generation == 10:
        for unused in ("PAD", "SEXT", "PRESERVE"):
            fields = f"dst_sel:BYTE_1 dst_unused:UNUSED_{unused} src0_sel:BYTE_2 src1_sel:WORD_1"
            code = [f"v_add_nc_u32_sdwa v10, sext(v4), v5 {fields}"]
            yield Probe(f"sdwa {unused}", code, {"in": "v4, v5, v10", "out": "v10"})
    else:
        yield Probe("dual issue", ["v_dual_mul_f32 v10, v4, v5 :: v_dual_add_f32 v11, v7, v6"])


def lanes() -> Iterator[Probe]:
    codes = {control: [f"v_xor_b32_dpp v10, v4, v5 {control}"] for control in DPP_CONTROLS}
    for name in ("v_permlane16_b32", "v_permlanex16_b32"):
        codes[name] = ["v_readlane_b32 s8, v5, 3", "v_readlane_b32 s9, v5, 17", f"{name} v10, v4, s8, s9"]
    codes["ds_bpermute_b32"] = ["ds_bpermute_b32 v10, v4, v5"]
    codes["ds_swizzle_b32"] = ["ds_swizzle_b32 v10, v4 offset:0x1c3b"]
    for wave64, mask in (("0", "vcc_lo"), ("1", "vcc")):
        for name, code in codes.items():
            some_lanes = ["v_mov_b32 v10, v7", f"v_cmp_lt_u32 {mask}, v6, v7", "s_mov_b64 s[12:13], exec"]
            some_lanes.append("s_mov_b64 exec, vcc" if wave64 == "1" else "s_mov_b32 exec_lo, vcc_lo")
            end = ["s_waitcnt 0", "s_mov_b64 exec, s[12:13]"]
            title = name.split(":")[0] + (" wave64" if wave64 == "1" else "")
            yield Probe(title, [*some_lanes, *code, *end], {**ROW, "out": "v10", "wave64": wave64})


def memory(generation: int) -> Iterator[Probe]:
    """Each lane has its own word."""
    settings = {**ROW, "out": "v10, v11"}
    compare_and_store = "cmpst" if generation == 10 else "cmpstore"
    updates = [f"{name}_rtn_u32 v10, v1, v5" for name in ("add", "sub", "rsub", "inc", "dec", "min", "max")]
    updates += [f"{name}_rtn_f32 v10, v1, v5" for name in ("add", "min", "max")]
    updates += [f"{name}_rtn_b32 v10, v1, v5, v6" for name in ("mskor", compare_and_store)]
    for update in updates:
        code = ["ds_write_b32 v1, v4", f"ds_{update}", "ds_read_b32 v11, v1", "s_waitcnt 0"]
        yield Probe(f"ds_{update.split()[0]}", code, settings)
    returns = "th:TH_ATOMIC_RETURN" if generation == 12 else "glc"
    for name in ("add", "sub", "smin", "umax", "xor", "inc", "dec", "swap"):
        code = [f"global_atomic_{name} v{result}, v1, v{data}, s[4:5] {returns}" for result, data in ((10, 5), (11, 6))]
        yield Probe(
            f"global_atomic_{name}", [code[0], "s_waitcnt 0", code[1], "s_waitcnt 0"], {**settings, "coarse": "1"}
        )
    barrier = ["s_barrier_signal -1", "s_barrier_wait -1"] if generation == 12 else ["s_barrier"]
    code = ["ds_write_b32 v1, v4", "s_waitcnt 0", *barrier, "v_xor_b32 v3, 0x7f0, v1", "ds_read_b32 v10, v3"]
    yield Probe("barrier", [*code, "s_waitcnt 0"], {**ROW, "out": "v10"})


def products(generation: int) -> Iterator[Probe]:
    """gfx11 wants the factors in both halves of a wave."""
    for name, words in (("f32_16x16x16_f16", 8), ("f32_16x16x16_bf16", 8), ("i32_16x16x16_iu8", 4)):
        count = words // 2 if generation == 12 else words
        factors = [*range(32, 32 + count), *range(40, 40 + count)]
        code = [f"ds_swizzle_b32 v{number}, v{number} offset:0xf" for number in factors if generation == 11]
        code += ["s_waitcnt 0", f"v_wmma_{name} v[48:55], v[32:{31 + count}], v[40:{39 + count}], v[48:55]"]
        sums = range(48, 56)
        names = {"in": [*factors, *sums], "out": list(sums)}
        settings = {key: ", ".join(f"v{number}" for number in numbers) for key, numbers in names.items()}
        yield Probe(f"v_wmma_{name}", code, {**settings, "inputs": "random 2^14"})


def probes(generation: int) -> Iterator[Probe]:
    yield from selections(generation)
    yield from lanes()
    yield from memory(generation)
    if generation > 10:
        yield from products(generation)
