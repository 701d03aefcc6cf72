#include "tests/terrain/bakery.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/error.h"
#include "job/terrain/terrain_job.h"
#include "picture/delivery.h"
#include "plan/plan.h"
#include "scene/terrain/terrain_bake.h"

namespace kiln {

Value Bakery::settings(const Value& job) {
  inputs_.clear();
  return import_terrain_job(job, folder.path(), {}, blobs_,
                            {.warn = [&](const std::string& warning) { warnings.push_back(warning); },
                             .note_file = [&](const std::filesystem::path& file) { inputs_.push_back(file); }});
}

std::vector<Raster> Bakery::execute(const Plan& plan) {
  return run_plan(plan, blobs_, [&](const std::string& kernel, KernelCall call) {
    std::vector<Image> tampered;
    if (tamper) {
      tampered.assign(call.inputs.begin(), call.inputs.end());
      for (Image& input : tampered) tamper(call, input);
      call.inputs = tampered;
    }
    return run_terrain_kernel_on(isa, kernel, call);
  });
}

Image Bakery::field(const Value& job, const std::string& node, int tile) {
  const Value checked =
      settings(job.with("outputs", Value::list({Value::object({{"node", node}, {"file", "a.exr"}})})));
  Plan plan = plan_terrain(checked, {tile});
  const int stage =
      std::ranges::find(plan.outputs, TerrainBake(checked).products[0].output_id(), &PlanOutput::id)->stage;
  plan.stages.resize(stage + 1);
  const Raster raster = execute(plan).back();
  return raster.read(Rect::of(raster.size()));
}

Value Bakery::bake(const std::string& job, int tile, Destination destination) {
  const Value checked = settings(Value::parse(job));
  const Plan plan = plan_terrain(checked, {tile});
  destination.paths = {folder / "out"};
  destination.inputs = inputs_;
  if (destination.job_file.empty()) destination.job_file = "job.json";
  const std::unique_ptr<Delivery> delivery = open_terrain_delivery(checked, destination);
  const std::vector<Raster> rasters = execute(plan);
  for (const PlanOutput& output : plan.outputs) delivery->receive(output.id, rasters[output.stage]);
  for (const std::filesystem::path& file : delivery->finish()) {
    if (!std::filesystem::exists(file)) throw Error("{} was reported but not written", file.string());
  }
  kept = delivery->kept();
  for (const std::string& warning : delivery->warnings()) warnings.push_back(warning);
  return Value::parse(folder.read("out/manifest.json"));
}

std::string Bakery::refusal(const std::string& job) try {
  bake(job);
  return {};
} catch (const InputError& error) {
  return error.what();
}

std::string Bakery::run(const std::string& command) const {
  const std::string line = fmt::format("cd '{}' && ({}) >printed 2>complaints", folder.path().string(), command);
  // NOLINTNEXTLINE(concurrency-mt-unsafe,bugprone-command-processor): the tests' own commands, run one at a time.
  if (std::system(line.c_str()) != 0) throw Error("{} failed: {}", command, folder.read("complaints"));
  return folder.read("printed");
}

Image Bakery::read_with_gdal(const std::string& file, int band) const {
  run(fmt::format("gdal_translate -q -b {} -ot Float32 -of ENVI '{}' plain.bin", band, file));
  const std::string header = folder.read("plain.hdr");
  const auto entry = [&](std::string_view key) {
    return std::stoi(header.substr(header.find('=', header.find(key)) + 1));
  };
  Image image({0, 0, entry("samples"), entry("lines")}, 1);
  const std::string bytes = folder.read("plain.bin");
  const size_t row_bytes = image.rect().width * sizeof(float);
  for (int y = 0; y < image.rect().height; ++y) std::memcpy(image.cell(0, 0, y), &bytes.at(y * row_bytes), row_bytes);
  return image;
}

void Bakery::write_grid(const std::string& file, Size size, const std::function<double(int x, int y)>& height) const {
  std::string text = fmt::format("ncols {}\nnrows {}\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value -9999\n",
                                 size.width, size.height);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) text += fmt::format("{}{}", height(x, y), x + 1 < size.width ? ' ' : '\n');
  }
  folder.write(file, text);
}

std::vector<float> cells_of(const Image& image, int channel) {
  const Rect& rect = image.rect();
  std::vector<float> cells;
  for (int y = rect.y; y < rect.bottom(); ++y)
    cells.insert(cells.end(), image.cell(channel, rect.x, y), image.cell(channel, rect.right(), y));
  return cells;
}

float largest_difference(const Image& a, const Image& b, int margin) {
  if (a.rect() != b.rect()) throw Error("the images differ in size");
  const Rect rect = a.rect().grown(-margin, -margin);
  float largest = 0;
  for (int y = rect.y; y < rect.bottom(); ++y) {
    for (int x = rect.x; x < rect.right(); ++x) largest = std::max(largest, std::abs(a.at(0, x, y) - b.at(0, x, y)));
  }
  return largest;
}

}  // namespace kiln
