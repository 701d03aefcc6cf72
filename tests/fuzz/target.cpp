#include "tests/fuzz/target.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "job/job.h"
#include "plan/plan.h"
#include "scene/scene_blob.h"
#include "scene/settings.h"
#include "tests/support/memory_blobs.h"

namespace kiln {
namespace {

void check_as_worker(const Value& settings, BlobSource& blobs) {
  if (settings["kind"] != "render") return;
  require(check_settings(settings) == settings, "checking settings again changes nothing");
  const Scene scene = decode_scene(*blobs.get(Hash::from_hex(settings["frames"].items().back()["scene"].text())));
  for (const Hash& mesh : scene.meshes) decode_mesh(*blobs.get(mesh));
}

}  // namespace

std::span<const FuzzTarget* const> fuzz_targets() {
  static constexpr std::array kTargets{&kJobTarget, &kFramesTarget, &kBlobTarget, &kModelTarget, &kRpcTarget};
  return kTargets;
}

void require(bool holds, std::string_view promise) {
  if (!holds) throw std::logic_error(fmt::format("it is not true that {}", promise));
}

void require_plain(std::string_view message) {
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7f; };
  require(std::ranges::none_of(message, is_control), fmt::format("this is plain text: {}", message));
}

bool check_job(const std::filesystem::path& file, std::vector<std::string> overrides) {
  MemoryBlobs blobs;
  Job job;
  try {
    job = load_job({file, std::move(overrides)}, blobs);
    make_plan(job.settings, {});
  } catch (const InputError& error) {
    require_plain(error.what());
    return false;
  }
  std::ranges::for_each(job.warnings, require_plain);
  check_as_worker(job.settings, blobs);
  return true;
}

}  // namespace kiln
