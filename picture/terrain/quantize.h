#pragma once

#include <cstdint>
#include <glm/vec2.hpp>
#include <span>

#include "core/image.h"
#include "core/isa.h"

namespace kiln {

// `range` holds the values of zero and of the largest sample.
void quantize_numbers(std::span<const float> values, glm::dvec2 range, uint8_t* samples);
void quantize_numbers(std::span<const float> values, glm::dvec2 range, uint16_t* samples);
KILN_DECLARE_WIDE(void quantize_8(std::span<const float> values, glm::dvec2 range, uint8_t* samples))
KILN_DECLARE_WIDE(void quantize_16(std::span<const float> values, glm::dvec2 range, uint16_t* samples))

// These two convert row y of a band, with the channels of a sample side by side.

// The band's channels are layers. Their weights add up to exactly 255, of which this writes `count`, from `first` on.
// Where no layer has any weight, the first gets it all.
void quantize_weights(const Image& band, int y, int first, int count, uint8_t* samples);

// Writes red, green and blue, at the start of each `stride` samples. A band with one channel is grey.
KILN_DECLARE_WIDE(void quantize_colors(const Image& band, int y, bool srgb, int stride, uint8_t* samples))

// The band's channels are layers. Returns Terrain3D's control map of the two heaviest, whose floats are bit fields.
Image pack_control_map(const Image& band);

}  // namespace kiln
