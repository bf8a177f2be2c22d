#pragma once

// The H100 SXM that `assay emulate` presents, as NVIDIA's driver describes one.

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace assay::libcuda::card {

inline constexpr std::string_view name = "NVIDIA H100 80GB HBM3";
inline constexpr std::string_view driver_version = "580.178.04";
inline constexpr int cuda_version = 13000;
inline constexpr std::string_view bus_id = "0000:00:06.0";

inline constexpr size_t total_bytes = 85'017'493'504;
inline constexpr size_t free_bytes = 84'465'090'560;  ///< In a new context.
inline constexpr size_t page_bytes = size_t{2} << 20;
inline constexpr int highest_priority = -5;

/// No real card has this one: its 16 bytes are these letters.
inline constexpr std::string_view uuid = "assay emulate 90";
std::string uuid_as_text();

/// By cudaLimit.
inline constexpr std::array<size_t, 8> usual_limits = {1024, 8'650'752, 8 << 20, 0, 2048, 64, 9'830'400, 232'448};

/// A cluster lies within one of these sets of multiprocessors. They differ from card to card.
inline constexpr std::array<int, 12> cluster_hosts = {18, 18, 16, 16, 16, 16, 16, 8, 2, 2, 2, 2};

/// The sizes, in KiB, that a multiprocessor's shared memory can have.
inline constexpr std::array<size_t, 10> carve_outs = {0, 8, 16, 32, 64, 100, 132, 164, 196, 228};

/// By CUdevice_attribute. Throws an Error for a number that is none.
int attribute(int number);

/// Whether a bus id names it, with or without the domain.
bool is_at(std::string_view id);

/// Whether a value of CUDA_VISIBLE_DEVICES leaves it visible.
bool is_among(std::string_view visible);

}  // namespace assay::libcuda::card
