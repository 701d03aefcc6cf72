#include "editor/packet.h"

#include <array>

namespace kiln {
namespace {

template <class Item>
std::string_view bytes_of(std::span<const Item> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

}  // namespace

Value Packet::add(std::span<const float> values) {
  const int64_t start = std::ssize(floats_);
  floats_.insert(floats_.end(), values.begin(), values.end());
  return Value::list({start, std::ssize(values)});
}

Value Packet::add(const Image& image) {
  const int64_t start = std::ssize(floats_);
  const Rect& rect = image.rect();
  for (int channel = 0; channel < image.channels(); ++channel) {
    for (int y = rect.y; y < rect.bottom(); ++y)
      floats_.insert(floats_.end(), image.cell(channel, rect.x, y), image.cell(channel, rect.right(), y));
  }
  return Value::list({start, std::ssize(floats_) - start});
}

void Packet::send(const Sink& sink, const char* kind, const Value& head) const {
  std::string text = head.with("kind", kind).dump();
  while (text.size() % sizeof(float) != 0) text += ' ';
  const std::string_view floats = bytes_of<float>(floats_);
  const std::array lengths{static_cast<uint32_t>(text.size()), static_cast<uint32_t>(floats.size())};
  sink(std::string(bytes_of<uint32_t>(lengths)) + text);
  if (!floats.empty()) sink(floats);
}

}  // namespace kiln
