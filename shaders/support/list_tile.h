#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "core/error.h"
#include "core/image.h"

namespace kiln {

// A result that is not a map, such as points or lines, is a list of records: structs of finite floats. Each tile of
// its stage is one row of this many cells, with as many channels as its records need. A channel's first cell counts
// the records that follow it, so the channels of several tiles, stacked, are a list too.
inline constexpr int kListWidth = 2048;

template <class Record>
inline constexpr size_t kRecordsInChannel = (kListWidth - 1) * sizeof(float) / sizeof(Record);

// A tile can be stored with up to 1,024 channels.
template <class Record>
inline constexpr size_t kMostRecordsInTile = 1024 * kRecordsInChannel<Record>;

template <class Record>
Image pack_list(const Rect& tile, std::span<const Record> records) {
  constexpr size_t kRoom = kRecordsInChannel<Record>;
  if (records.size() > kMostRecordsInTile<Record>) throw Error("a list of {} items is too long", records.size());
  Image list(tile, std::max(static_cast<int>((records.size() + kRoom - 1) / kRoom), 1));
  for (int channel = 0; !records.empty(); ++channel) {
    const size_t count = std::min(records.size(), kRoom);
    list.at(channel, tile.x, tile.y) = static_cast<float>(count);
    std::memcpy(list.cell(channel, tile.x + 1, tile.y), records.data(), count * sizeof(Record));
    records = records.subspan(count);
  }
  return list;
}

// Throws Error if the image is not a list.
template <class Record, class Visit>
void for_each_in_list(const Image& list, const Visit& visit) {
  const Rect& row = list.rect();
  for (int channel = 0; channel < list.channels(); ++channel) {
    const float count = list.at(channel, row.x, row.y);
    const bool fits = row.width == kListWidth && count >= 0 && count <= kRecordsInChannel<Record>;
    if (!fits) throw Error("a list is damaged");
    const float* next = list.cell(channel, row.x + 1, row.y);
    for (auto left = static_cast<int>(count); left > 0; --left, next += sizeof(Record) / sizeof(float)) {
      Record record;
      std::memcpy(static_cast<void*>(&record), next, sizeof record);
      visit(record);
    }
  }
}

template <class Record>
std::vector<Record> unpack_list(const Image& list) {
  std::vector<Record> records;
  records.reserve(list.channels() * kRecordsInChannel<Record>);
  for_each_in_list<Record>(list, [&](const Record& record) { records.push_back(record); });
  return records;
}

}  // namespace kiln
