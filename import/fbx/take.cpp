#include "import/fbx/take.h"

#include <algorithm>
#include <limits>

namespace kiln::fbx {
namespace {

glm::dvec3 value_of(const Track& track, double time) {
  glm::dvec3 value = track.constants;
  for (int i = 0; i < 3; ++i) {
    if (track.curves[i]) value[i] = track.curves[i]->at(time);
  }
  return value;
}

glm::dvec3 combine_numbers(const Layer& layer, const glm::dvec3& below, const glm::dvec3& value, double weight) {
  return layer.mode == Layer::Mode::kAdd ? below + value * weight : glm::mix(below, value, weight);
}

template <class Combine>
glm::dvec3 through_layers(const AnimatedValue& animated, double seconds, const Combine& combine) {
  const double time = animated.start + seconds;
  glm::dvec3 result = animated.rest;
  for (const Track& track : animated.tracks) {
    const Layer& layer = track.layer;
    const double weight = std::min((layer.percent_curve ? layer.percent_curve->at(time) : layer.percent) / 100, 1.0);
    if (layer.mode == Layer::Mode::kReplace || (layer.mode == Layer::Mode::kMix && weight == 1)) {
      result = value_of(track, time);
    } else if (weight > 0) {
      result = combine(layer, result, value_of(track, time), weight);
    }
  }
  return result;
}

// What a property is where neither the object nor its template gives it.
glm::dvec3 rest_value(const Object& object, std::string_view property) {
  if (property == "DeformPercent") return object.properties.vector(property, glm::dvec3(object[property].number()));
  return object.properties.vector(property, glm::dvec3(property == "Lcl Scaling" || property == "Visibility" ? 1 : 0));
}

class TakeReader {
 public:
  explicit TakeReader(const Document& document) : document_(document) {}

  std::optional<Take> read(const Object& stack) {
    first_key_ = std::numeric_limits<double>::infinity();
    last_key_ = -first_key_;
    moves_after_end_ = false;
    Take take{.name = stack.name};
    const std::vector<const Object*> layers = stack.sources("AnimationLayer");
    for (size_t i = 0; i < layers.size(); ++i) {
      if (layers[i]->properties.integer("Mute") == 0)
        add_tracks(*layers[i], i == 0 ? Layer() : upper_layer(*layers[i]), take);
    }
    if (first_key_ > last_key_) return std::nullopt;

    take.start = document_.seconds(stack.properties.integer("LocalStart"));
    double stop = document_.seconds(stack.properties.integer("LocalStop"));
    if (stop <= take.start) {
      take.start = first_key_;
      stop = last_key_;
    }
    take.duration = std::max((moves_after_end_ ? stop : std::min(stop, last_key_)) - take.start, 0.0);
    return take;
  }

 private:
  std::shared_ptr<const AnimationCurve> curve_of(const Object& curve_node, std::string_view component) {
    const Object* object = curve_node.source_of(component, "AnimationCurve");
    if (object == nullptr) return nullptr;
    std::shared_ptr<const AnimationCurve>& curve = curves_[object];
    if (!curve) curve = std::make_shared<AnimationCurve>(document_, *object);
    if (curve->empty()) return nullptr;
    first_key_ = std::min(first_key_, curve->start());
    last_key_ = std::max(last_key_, curve->end());
    moves_after_end_ |= curve->moves_after_end();
    return curve;
  }

  Layer upper_layer(const Object& object) {
    const Properties& properties = object.properties;
    const Object* weight = object.source_of("Weight", "AnimationCurveNode");
    return {.mode = static_cast<Layer::Mode>(std::clamp<int64_t>(properties.integer("BlendMode"), 0, 2)),
            .composes_rotations = properties.integer("RotationAccumulationMode") == 0,
            .multiplies_scales = properties.integer("ScaleAccumulationMode") == 0,
            .percent = properties.number("Weight", 100),
            .percent_curve = weight == nullptr ? nullptr : curve_of(*weight, "d|Weight")};
  }

  // A vector's components are named by axis, and a single number by its property.
  Track read_track(const Object& curve_node, const Layer& layer, const Link& target) {
    Track track{.layer = layer, .constants = rest_value(*target.object, target.property)};
    const std::string single = fmt::format("d|{}", target.property);
    const bool is_single =
        curve_node.properties.has_own(single) || curve_node.source_of(single, "AnimationCurve") != nullptr;
    const std::array<std::string_view, 3> components{is_single ? std::string_view(single) : "d|X", "d|Y", "d|Z"};
    for (int i = 0; i < 3; ++i) {
      track.constants[i] = curve_node.properties.number(components[i], track.constants[i]);
      track.curves[i] = curve_of(curve_node, components[i]);
    }
    return track;
  }

  void add_tracks(const Object& layer_object, const Layer& layer, Take& take) {
    for (const Object* curve_node : layer_object.sources("AnimationCurveNode")) {
      document_.budget().spend(curve_node->outputs.size(), 2 * sizeof(Track));
      for (const Link& target : curve_node->outputs) {
        if (target.property.empty() || target.object->type == "AnimationLayer") continue;
        take.tracks[target.object][target.property].push_back(read_track(*curve_node, layer, target));
      }
    }
  }

  const Document& document_;
  std::map<const Object*, std::shared_ptr<const AnimationCurve>> curves_;
  // Of the take that is being read.
  double first_key_ = 0;
  double last_key_ = 0;
  bool moves_after_end_ = false;
};

}  // namespace

glm::dvec3 AnimatedValue::at(double seconds) const { return through_layers(*this, seconds, combine_numbers); }

glm::dvec3 AnimatedValue::scale_at(double seconds) const {
  return through_layers(*this, seconds, [](const Layer& layer, glm::dvec3 below, glm::dvec3 value, double weight) {
    if (!layer.multiplies_scales) return combine_numbers(layer, below, value, weight);
    const auto power = [](glm::dvec3 base, double exponent) {
      return glm::sign(base) * glm::pow(glm::abs(base), glm::dvec3(exponent));
    };
    return power(below, layer.mode == Layer::Mode::kAdd ? 1 : 1 - weight) * power(value, weight);
  });
}

glm::dquat AnimatedValue::rotation_at(double seconds, const RotationOrder& order) const {
  return order.rotation(
      through_layers(*this, seconds, [&](const Layer& layer, glm::dvec3 below, glm::dvec3 value, double weight) {
        if (!layer.composes_rotations) return combine_numbers(layer, below, value, weight);
        const glm::dquat from = order.rotation(below);
        const glm::dquat to = layer.mode == Layer::Mode::kAdd ? from * order.rotation(value) : order.rotation(value);
        return order.angles(glm::normalize(glm::slerp(from, to, weight)));
      }));
}

bool AnimatedValue::is_always_zero() const {
  return rest.x == 0 && std::ranges::all_of(tracks, [](const Track& track) {
           return (!track.curves[0] || track.curves[0]->is_constant()) && value_of(track, 0).x == 0;
         });
}

bool Take::animates(const Object& object, std::string_view property) const {
  const auto found = tracks.find(&object);
  return found != tracks.end() && found->second.contains(property);
}

AnimatedValue Take::value(const Object& object, std::string_view property) const {
  AnimatedValue value{.rest = rest_value(object, property), .start = start};
  if (animates(object, property)) value.tracks = tracks.at(&object).at(property);
  object.budget->spend(sizeof value + value.tracks.size() * sizeof(Track));
  return value;
}

std::vector<Take> read_takes(const Document& document) {
  TakeReader reader(document);
  std::vector<Take> takes;
  for (const Object* stack : document.objects("AnimationStack")) {
    if (std::optional<Take> take = reader.read(*stack)) takes.push_back(std::move(*take));
  }
  return takes;
}

}  // namespace kiln::fbx
