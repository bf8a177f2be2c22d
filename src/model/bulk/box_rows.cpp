#include "model/bulk/box_rows.hpp"

#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model::bulk {

BoxRows::BoxRows(Batch& batch, size_t lane, const Box& box, Access access)
    : box_(box), map_(read_tensor_map(batch, lane, box.map)), place_(box.corner) {
    if (map_.rank != box.rank) {
        fail(Status::illegal_instruction, "{} gives {} for a tensor map of {}", batch.describe(lane),
             counted(box.rank, "coordinate"), counted(map_.rank, "dimension"));
    }
    if (box.is_im2col != (map_.pixels != 0)) {
        fail(Status::illegal_instruction, "{} copies in {} mode, and the tensor map is for the other",
             batch.describe(lane), box.is_im2col ? "im2col" : "tiled");
    }
    if (box.corner[0] * static_cast<int64_t>(map_.dimensions[0].stride_bytes) % piece_bytes != 0) {
        fail(Status::illegal_instruction,
             "{} starts a box at element {}, which is misaligned: it must be at a multiple of {} bytes",
             batch.describe(lane), box.corner[0], piece_bytes);
    }
    if (access != Access::read && std::ranges::min(box.corner) < 0) {
        fail(Status::illegal_instruction, "{} stores a box at a negative coordinate; only a load may start there",
             batch.describe(lane));
    }
    pitch_ = map_.is_interleaved ? map_.row_bytes() : std::max(map_.row_bytes(), map_.swizzle_bytes);
    for (size_t index = 0; index < map_.rank; ++index) {
        courses_[index] = {box.corner[index], box.corner[index] + 1};
    }
    box.is_im2col ? lay_out_pixels(batch, lane, access) : lay_out_tile();
}

/// Rows keep their place along the dimension of the channels.
void BoxRows::lay_out_tile() {
    for (size_t index = 0; index < map_.rank; ++index) {
        if (index != (map_.is_interleaved ? map_.rank - 2 : 0)) {
            courses_[index].end = courses_[index].first + map_.dimensions[index].box;
            count_ *= divide_up(map_.dimensions[index].box, map_.dimensions[index].step);
        }
    }
}

/// The filter moves over an image, and then on to the next.
void BoxRows::lay_out_pixels(const Batch& batch, size_t lane, Access access) {
    count_ = map_.pixels;
    courses_[map_.rank - 1].end = INT64_MAX;
    for (size_t axis = 0; axis + 2 < map_.rank; ++axis) {
        const size_t index = map_.first_axis() + axis;
        const TensorMap::Dimension& dimension = map_.dimensions[index];
        courses_[index] = {dimension.lower_corner, dimension.size + dimension.upper_corner};
        shift_[index] = box_.offsets.at(axis);
        if (place_[index] < courses_[index].first || place_[index] >= courses_[index].end) {
            fail(Status::illegal_instruction,
                 "{} puts the filter at {} in dimension {}, and the tensor map allows {} to {}", batch.describe(lane),
                 place_[index], index, courses_[index].first, courses_[index].end - 1);
        }
        if (access != Access::read && (dimension.lower_corner < 0 || dimension.upper_corner > 0)) {
            fail(Status::illegal_instruction, "{} stores through a tensor map whose corners lie outside the image",
                 batch.describe(lane));
        }
    }
}

BoxRows::Inside BoxRows::next() {
    const Box::Place place = place_;
    for (size_t index = 0; index < map_.rank; ++index) {
        place_[index] += map_.dimensions[index].step;
        if (place_[index] < courses_[index].end) {
            break;
        }
        place_[index] = courses_[index].first;
    }
    uint64_t address = map_.address;
    for (size_t index = 1; index < map_.rank; ++index) {
        const int64_t along = place[index] + shift_[index];
        if (along < 0 || along >= map_.dimensions[index].size) {
            return {};
        }
        address += along * map_.dimensions[index].stride_bytes;
    }
    const auto unit = static_cast<int64_t>(map_.dimensions[0].stride_bytes);
    const int64_t start = (place[0] + shift_[0]) * unit;
    const int64_t first = std::max<int64_t>(start, 0);
    const int64_t end = std::min<int64_t>(start + map_.row_bytes(), map_.dimensions[0].size * unit);
    return first < end ? Inside{address + first, static_cast<size_t>(first - start), static_cast<size_t>(end - first)}
                       : Inside{};
}

}  // namespace assay::model::bulk
