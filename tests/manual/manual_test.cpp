#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "job/describe.h"
#include "job/job.h"
#include "plan/plan.h"
#include "tests/support/memory_blobs.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

std::string content_of(const fs::path& file) {
  std::ostringstream content;
  content << std::ifstream(file).rdbuf();
  return std::move(content).str();
}

std::vector<fs::path> files_in(const fs::path& folder, const std::string& extension) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  return files;
}

void check(const fs::path& job) {
  MemoryBlobs blobs;
  const Job loaded = load_job({job}, blobs);
  EXPECT_FALSE(make_plan(loaded.settings, {}).outputs.empty());
  EXPECT_EQ(loaded.warnings, std::vector<std::string>());
}

TEST(Manual, TheReferenceIsWhatTheDeclarationsGive) {
  EXPECT_TRUE(content_of("docs/reference.md") == describe_markdown())
      << "run: build/release/kiln describe --markdown > docs/reference.md";
}

TEST(Manual, EveryExampleIsAValidJob) {
  int examples = 0;
  for (const fs::path& file : files_in("examples", ".json")) {
    SCOPED_TRACE(file);
    check(file);
    ++examples;
  }
  EXPECT_GE(examples, 5);
}

TEST(Manual, EveryWholeJobInTheDocsIsValid) {
  const ScratchFolder folder;
  folder.write("photo.jpg", "P6 1 1 255\nabc");
  const std::string opening = "```jsonc\n{";
  int jobs = 0;
  for (const fs::path& page : files_in("docs", ".md")) {
    const std::string text = content_of(page);
    for (size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at + 1)) {
      const size_t start = at + opening.size() - 1;
      const std::string job = text.substr(start, text.find("```", start) - start);
      SCOPED_TRACE(page.string() + "\n" + job);
      check(folder.write("job.json", job));
      ++jobs;
    }
  }
  EXPECT_GE(jobs, 4);
}

}  // namespace
}  // namespace kiln
