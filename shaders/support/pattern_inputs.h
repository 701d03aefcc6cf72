#pragma once

// The inputs that the procedural texture nodes have in common.

#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {

inline constexpr Parameter kPatternVector =
    vector_input("vector", "", "The place in the pattern; the generated coordinates, unless it is given");
inline constexpr Parameter kPatternW = number_input("w", "0", "The coordinate in one dimension, or the fourth in four");
inline constexpr Parameter kPatternScale = number_input("scale", "5", "Higher makes the pattern finer");
inline constexpr Parameter kPatternRoughness =
    number_input("roughness", "0.5", "Each octave's strength against the last");
inline constexpr Parameter kPatternLacunarity =
    number_input("lacunarity", "2", "How many times finer each octave is than the last");

constexpr Parameter pattern_dimensions(std::string_view name) {
  return choice_setting(name, R"("3d")", "1d 2d 3d 4d", "How many coordinates it reads");
}
// Where the node's choice stands among the parameter's, from 0.
int choice_index(const Node& node, const Parameter& parameter);

// The node's "vector" times its "scale".
VectorSocket scaled_vector(const Node& node);

// Sockets for Coordinates.
struct CoordinateSockets {
  VectorSocket xyz;
  NumberSocket w;

  // As Blender's nodes take and give them, where the only coordinate of one dimension is w.
  static CoordinateSockets of(int dimensions, const VectorSocket& vector, NumberSocket w);
  CoordinateSockets times(const Node& node, NumberSocket factor) const;
};
// From the node's "vector" and "w".
CoordinateSockets scaled_coordinates(const Node& node, int dimensions);

inline constexpr int kMostOctaves = 16;

// The detail that has any effect: from 0 to kMostOctaves - 1, whatever the inputs hold.
NumberSocket useful_detail(const Node& node, NumberSocket detail, NumberSocket roughness);

// How much of an octave counts. A detail of 1.5 has octaves 0 and 1, and half of octave 2.
KILN_INLINE Float octave_share(Float detail, int octave) { return saturate(detail + static_cast<float>(1 - octave)); }

// Without this, a face that lies on a cell's boundary would flicker between the two sides.
KILN_INLINE Vec3 off_boundaries(const Vec3& at) { return (at + Vec3(1e-6F)) * 0.999999F; }

// Gives the outputs "color" and "factor".
void give_grey(Node& node, NumberSocket level);

}  // namespace kiln::KILN_ISA
