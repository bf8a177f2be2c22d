#include "jobs/run/run_rows.hpp"

#include "support/parallel.hpp"

namespace assay {

Receipt run_rows(const Probe& probe, RowSource& source,
                 const std::function<void(const Rows& inputs, const Rows& outputs)>& deliver,
                 const Progress& progress) {
    std::vector<Rows> outputs(thread_count());
    const ChunkPlan plan{
        .columns = probe.snippet().inputs(),
        .options = probe.options(),
        .bytes_per_row = row_bytes(probe.snippet().inputs()) + row_bytes(probe.snippet().outputs()),
        .chunk_bytes = bus_chunk_bytes,  // On every device alike, as a snippet can read its group's number.
        .hash_inputs = true,
        .work = [&](const Chunk& chunk) { probe.run(chunk.inputs, outputs[chunk.thread]); },
        .in_order = [&](const Chunk& chunk) { deliver(chunk.inputs, outputs[chunk.thread]); },
        .progress = progress,
    };
    Receipt receipt = probe.receipt();
    receipt.inputs_sha256 = for_each_chunk(source, plan).inputs_sha256;
    return receipt;
}

}  // namespace assay
