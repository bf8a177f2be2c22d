#include <fmt/format.h>

#include "harness.hpp"
#include "io/npy_writer.hpp"
#include "io/row_source.hpp"

namespace assay::test {
namespace {

using namespace std::string_literals;

class RowFiles : public testing::Test {
protected:
    /// All values, row after row, read two rows at a time.
    Bits read(const std::string& contents,
              const std::vector<Column>& columns = {{"a", ValueType::f32}, {"b", ValueType::f32}}) {
        const auto source = rows_in_file(folder.write("rows", contents), columns, false);
        Bits values;
        for (RowBatch batch = source->next(2); batch.count > 0; batch = source->next(2)) {
            Rows rows(columns, batch.count);
            batch.fill(rows);
            for (size_t cell = 0; cell < batch.count * columns.size(); ++cell) {
                values.push_back(rows.get(cell / columns.size(), cell % columns.size()));
            }
        }
        return values;
    }

    std::string refusal(const std::string& contents) {
        return failure_of([&] { read(contents); });
    }

    /// As NumPy's format document lays a file out.
    template <typename Value>
    static std::string npy(const std::string& type, const std::string& shape, const std::vector<Value>& data,
                           const char* order = "False") {
        std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}", type, order, shape);
        header.resize(117, ' ');
        return "\x93NUMPY\x01\x00\x76\x00"s + header + "\n" + std::string(as_text(std::as_bytes(std::span(data))));
    }

    TemporaryFolder folder;
    const Bits clean = {0x3fc00000, 0xc0000000, 0x40400000, 0x3e800000, 0, 0x3f800000};  // 1.5 -2, 3 0.25, 0 1
};

TEST_F(RowFiles, TextIsReadAsPeopleSaveIt) {
    const std::string files[] = {
        "1.5 -2\n3\t0.25\n0,1",
        "# comment\n\n1.5, -2 # more\r\n3;.25\r\n,\r\n0 1\r\n",
        "1.5 -2\r3 0.25\r0 1\r",
        "\ufeffa,b\n\"1.5\",\"-2\"\n3,0.25,\n0,1\n",
        "Run of 3 May\n\nB;note;A\n-2;x;1,5\n0,25;;3\n1;\"y; z\";0\n",
        "1,5;\u22122\n3;0,25\n0;1\n",
        "1.5f -2E+00\n0X40400000 0x1P-2\n0b0 +1",
    };
    for (const std::string& file : files) {
        EXPECT_EQ(read(file), clean) << file;
    }
    std::string utf16 = "\xff\xfe";
    for (const char letter : "a b\r\n1.5 -2\r\n3 0.25\r\n0 1"s) {
        utf16 += {letter, '\0'};
    }
    EXPECT_EQ(read(utf16), clean);
}

TEST_F(RowFiles, NamesThatDifferOnlyInCaseStayApart) {
    EXPECT_THAT(read("A a\n1 2", {{"a", ValueType::u8}, {"A", ValueType::u8}}), ElementsAre(2, 1));
}

TEST_F(RowFiles, BadTextIsRefusedWithItsLine) {
    EXPECT_THAT(refusal("1 2\n\n3\n"), fails(2, "line 3", "too short"));
    EXPECT_THAT(refusal("1 2\n3 4 5\n"), fails(2, "line 2", "too long"));
    EXPECT_THAT(refusal("1 2\n1 2\n1 3f800000\n"), fails(2, "line 3: input b", "--hex-input"));
    EXPECT_THAT(refusal("3f800000 3f800000\n1 2\n"), fails(2, "line 1", "--hex-input"));
    EXPECT_THAT(refusal(",2\n"), fails(2, "input a", "missing"));
    EXPECT_THAT(refusal("a c\n1 2\n"), fails(2, "line 1", "must name every input"));
    EXPECT_THAT(refusal("1,2\n#DIV/0!,2\n"), fails(2, "line 2", "spreadsheet"));
    EXPECT_THAT(refusal("a b a\n1 2 3\n"), fails(2, "two columns"));
    EXPECT_THAT(refusal("1,000\t2\n"), fails(2, "thousands"));
    EXPECT_THAT(refusal("a b\n# none\n"), fails(2, "no rows"));
    EXPECT_THAT(refusal(std::string(2 << 20, '1')), fails(2, "1 MiB"));
}

TEST_F(RowFiles, ArraysAreReadInEachLayout) {
    EXPECT_EQ(read(npy<float>("'<f4'", "(3, 2)", {1.5, -2, 3, 0.25, 0, 1})), clean);
    EXPECT_EQ(read(npy<double>("'<f8'", "(3, 2)", {1.5, 3, 0, -2, 0.25, 1}, "True")), clean);
    EXPECT_EQ(read(npy<float>("[('b', '<f4'), ('a', '<f4')]", "(3,)", {-2, 1.5, 0.25, 3, 1, 0})), clean);
    EXPECT_THAT(read(npy<uint32_t>("'<u4'", "(1, 2)", {0x7f800001, 1})), ElementsAre(0x7f800001, 1));
    EXPECT_THAT(read(npy<uint32_t>("'>f4'", "(1, 2)", {0x0000803f, 0x0100807f})), ElementsAre(0x3f800000, 0x7f800001));
    EXPECT_THAT(read(npy<int64_t>("'<i8'", "(1, 2)", {1, -2})), ElementsAre(0x3f800000, 0xc0000000));
    EXPECT_THAT(read(npy<double>("'<f8'", "(2,)", {-3, 4}), {{"a", ValueType::s8}}), ElementsAre(0xfd, 4));
}

TEST_F(RowFiles, BadArraysAreRefused) {
    EXPECT_THAT(refusal(npy<float>("'<f4'", "(3, 2)", {1, 2, 3})), fails(2, "cut short"));
    EXPECT_THAT(refusal(npy<float>("'<f4'", "(18446744073709551615, 2)", {1, 2})), fails(2, "cut short"));
    EXPECT_THAT(refusal(npy<float>("'<f4'", "(1, 3)", {1, 2, 3})), fails(2, "shape"));
    EXPECT_THAT(refusal(npy<double>("'<f8'", "(2, 2)", {1, 2, 3, 1e300})), fails(2, "row 2: input b", "does not fit"));
    EXPECT_THAT(refusal(npy<uint64_t>("'<u8'", "(1, 2)", {1, 2})), fails(2, "bits or values"));
    EXPECT_THAT(refusal(npy<float>("'|O'", "(1, 2)", {1, 2})), fails(2, "type"));
    const std::string whole = npy<float>("'<f4'", "(1, 2)", {1, 2});
    for (size_t size = 6; size < whole.size(); ++size) {
        EXPECT_THAT(refusal(whole.substr(0, size)), fails(2, "rows"));
    }
}

TEST_F(RowFiles, ArraysAreWrittenAsNumPyDoes) {
    const auto written = [&](const std::vector<Column>& columns) {
        Rows rows(columns, 1);
        for (size_t column = 0; column < columns.size(); ++column) {
            rows.set(0, column, column + 1);
        }
        OutputFile file(folder.path("out.npy"));
        NpyWriter writer(file, columns);
        writer.write(rows);
        writer.write(rows);
        writer.finish();
        file.commit();
        return folder.read("out.npy");
    };
    EXPECT_EQ(written({{"d", ValueType::f32}}), npy<uint32_t>("'<f4'", "(2,)", {1, 1}));
    EXPECT_EQ(written({{"d", ValueType::s16}, {"e", ValueType::s16}}), npy<int16_t>("'<i2'", "(2, 2)", {1, 2, 1, 2}));
    EXPECT_EQ(written({{"d", ValueType::pred}, {"e", ValueType::bf16}}),
              npy<uint8_t>("[('d', '|b1'), ('e', '<u2'), ]", "(2,)", {1, 2, 0, 1, 2, 0}));
}

}  // namespace
}  // namespace assay::test
