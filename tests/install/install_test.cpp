#include <gmock/gmock.h>

#include <iterator>
#include <sstream>

#include "tests/farm_support/cluster.h"

namespace kiln {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;
using Words = Cluster::Words;

Words words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

// Kiln as `cmake --install` leaves it, and then moved to another folder.
class Installed : public testing::Test {
 protected:
  Installed() {
    // Naming the one component leaves alone the manifest of a real installation.
    output_of({CMAKE_PROGRAM, "--install", BUILD_FOLDER, "--component", "Unspecified", "--prefix", prefix_ / "first"});
    std::filesystem::rename(prefix_ / "first", installed(""));
  }

  std::string installed(const std::string& name) const { return prefix_ / ("Program files/" + name); }

  Command command(const Words& words) const {
    const std::string folder = cluster_.folder().path();
    return {words, {"KILN_HOME=" + folder + "/home", "PYTHONPATH=" + folder, "MANWIDTH=200"}, folder};
  }

  std::string output_of(const Words& words) const {
    const Outcome outcome = Process(command(words)).wait();
    EXPECT_EQ(outcome.status, 0) << words.front() << ": " << outcome.errors;
    return outcome.output;
  }

  // What bash offers for the last word. Where it would complete paths, that is "default" or "dirnames".
  Words bash_offers(const Words& typed) const {
    Words words{"/bin/bash", "-c", R"(source "$0"; compopt() { echo "$2"; }; COMP_WORDS=(kiln "$@"); COMP_CWORD=$#
                   _kiln kiln "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}")",
                installed("share/bash-completion/completions/kiln")};
    words.insert(words.end(), typed.begin(), typed.end());
    return words_of(output_of(words));
  }

  // The words of a line after a tab has been typed at its end, in an interactive zsh.
  Words zsh_completes(const std::string& typed) const {
    const char* script = R"(zmodload zsh/zpty; export FOLDER=$0; zpty shell zsh -f
      zpty -w shell 'fpath=($FOLDER $fpath); autoload compinit; compinit -uD; kiln() { print -r -- $@ >line; exit }'
      zpty -w shell "$1"$'\t'; zpty -r shell >/dev/null; cat line)";
    return words_of(output_of({"/bin/zsh", "-fc", script, installed("share/zsh/site-functions"), typed}));
  }

  Command python(const Words& arguments) const {
    Words words{kPython, installed("share/kiln/examples/python/farm.py"), cluster_.join_file("client")};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return command(words);
  }

  void start_farm_for_python() {
    const std::string root = installed("share/kiln");
    output_of({kPython, "-m", "grpc_tools.protoc", "-I" + root, "--python_out=.", "--grpc_python_out=.",
               root + "/proto/farm.proto", root + "/proto/farm_service.proto"});
    cluster_.start_server();
    for (const char* example : {"spheres.json", "cairn.json"}) {
      cluster_.ask({"render", installed("share/kiln/examples/") + example, "--size", "32x32", "--samples", "1", "-o",
                    "picture.png", "--detach"});
    }
  }

  // Debian's modules are for this one, whichever comes first on the PATH.
  static constexpr const char* kPython = "/usr/bin/python3";
  ScratchFolder prefix_;
  std::string kiln_ = installed("bin/kiln");
  Cluster cluster_{kiln_};
};

TEST_F(Installed, RendersAndBakesItsExamplesFromAnotherFolder) {
  output_of({kiln_, "render", installed("share/kiln/examples/spheres.json"), "--size", "48x32", "-o", "spheres.png"});
  EXPECT_TRUE(cluster_.folder().read("spheres.png").starts_with("\x89PNG"));
  output_of({kiln_, "bake", installed("share/kiln/examples/terrain/mountains.json"), "--size", "65", "-o", "land"});
  EXPECT_TRUE(cluster_.folder().read("land/height.exr").starts_with("v/1\x01"));
}

TEST_F(Installed, DenoisesWithItsOwnCopyOfTheDenoiser) {
  if (output_of({"/usr/bin/ldd", Cluster::kiln_program()}).find("OpenImageDenoise") == std::string::npos) {
    GTEST_SKIP() << "this build has no denoiser";
  }
  EXPECT_THAT(output_of({"/usr/bin/ldd", kiln_}), HasSubstr(installed("bin/../lib/kiln/libOpenImageDenoise.so")));
  output_of({kiln_, "render", installed("share/kiln/examples/spheres.json"), "--size", "48x32", "--denoise", "-o",
             "clean.png"});
}

TEST_F(Installed, ReadsRarerPicturesWithItsOwnModule) {
  cluster_.folder().write("photo.pgm", "P2 1 1 255\n128\n");
  cluster_.folder().write("job.json", R"({"kind": "post", "image": "photo.pgm"})");
  const Outcome outcome = Process(command({"/usr/bin/env", "LD_DEBUG=files", kiln_, "check", "job.json"})).wait();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, HasSubstr(installed("bin/../lib/kiln/libkiln_openimageio.so")));
}

TEST_F(Installed, ReadsVolumesWithItsOwnModule) {
  cluster_.folder().write("smoke.vdb", " BDV");
  const Outcome outcome = Process(command({"/usr/bin/env", "LD_DEBUG=files", kiln_, "check", "smoke.vdb"})).wait();
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr(installed("bin/../lib/kiln/libkiln_openvdb.so")),
                                    HasSubstr("smoke.vdb: it is damaged or cut short")));
}

TEST_F(Installed, NeitherProgramLoadsLibrariesFromTheCurrentFolder) {
  cluster_.folder().write("libsqlite3.so.0", "not a library");
  for (const std::string& program : {kiln_, Cluster::kiln_program()})
    EXPECT_THAT(output_of({program, "--version"}), HasSubstr("engine"));
}

TEST_F(Installed, HasTheExporterAndAnAddOnOfPythonAlone) {
  EXPECT_TRUE(std::filesystem::exists(installed("share/kiln/blender/kiln/main.py")));
  const Words files = words_of(output_of({CMAKE_PROGRAM, "-E", "tar", "tf", installed("share/kiln/kiln-blender.zip")}));
  EXPECT_THAT(files, AllOf(Contains("blender_manifest.toml"), Contains("__init__.py"), Contains("export.py")));
  EXPECT_THAT(files, testing::Each(testing::MatchesRegex(".*\\.py|blender_manifest.toml|LICENSE")));
}

TEST_F(Installed, TheSchemaIsWhatTheProgramPrints) {
  EXPECT_TRUE(prefix_.read("Program files/share/kiln/job.schema.json") == output_of({kiln_, "describe", "--schema"}));
}

TEST_F(Installed, TheManPageAndCompletionHaveEveryOptionOfEveryCommand) {
  const Outcome man = Process(command({"/usr/bin/man", "--warnings", installed("share/man/man1/kiln.1.gz")})).wait();
  EXPECT_EQ(man.errors, "");
  const Words commands = bash_offers({""});
  EXPECT_THAT(commands, AllOf(Contains("render"), Contains("token"), Not(Contains("rotate"))));
  for (const std::string& name : commands) {
    const size_t start = man.output.find("\n   kiln " + name + " ");
    ASSERT_NE(start, std::string::npos) << name;
    const Words section = words_of(man.output.substr(start, man.output.find("\n   kiln ", start + 1) - start));
    const Words offers = bash_offers({name, "--"});
    std::istringstream help(output_of({kiln_, name, "--help"}));
    for (std::string line; std::getline(help, line);) {
      if (!line.starts_with("  -") || line.starts_with("  -h,")) continue;
      const std::string option = words_of(line.substr(line.find("--"))).front();
      EXPECT_THAT(section, Contains(option)) << name;
      EXPECT_THAT(offers, Contains(option)) << name;
    }
  }
  EXPECT_THAT(man.output,
              AllOf(HasSubstr("--exit-when-idle SECONDS\n"), HasSubstr("--listen HOST:PORT\n"),
                    HasSubstr("Print the JSON Schema\n"), HasSubstr("Examples:\n"), Not(HasSubstr("Excludes"))));
}

TEST_F(Installed, BashCompletesCommandsOptionsAndPaths) {
  EXPECT_THAT(bash_offers({"work"}), UnorderedElementsAre("worker", "workers"));
  EXPECT_THAT(bash_offers({"token", ""}), ElementsAre("rotate"));
  EXPECT_THAT(bash_offers({"render", "shot.json", "--sam"}), ElementsAre("--samples"));
  EXPECT_THAT(bash_offers({"render", "--denoise", ""}), ElementsAre("default"));
  EXPECT_THAT(bash_offers({"jobs", "--farm", "=", "cl"}), ElementsAre("default"));
  EXPECT_THAT(bash_offers({"bake", "-o", ""}), ElementsAre("dirnames"));
  EXPECT_THAT(bash_offers({"render", "--samples", ""}), IsEmpty());
  EXPECT_THAT(bash_offers({"bake", "--sam"}), IsEmpty());
}

TEST_F(Installed, ZshCompletesCommandsOptionsAndPaths) {
  cluster_.folder().write("shot.json", "");
  EXPECT_THAT(zsh_completes("kiln token ro"), ElementsAre("token", "rotate"));
  EXPECT_THAT(zsh_completes("kiln render --deno"), ElementsAre("render", "--denoise"));
  EXPECT_THAT(zsh_completes("kiln render --samples 4 sh"), ElementsAre("render", "--samples", "4", "shot.json"));
}

TEST_F(Installed, ThePythonExampleListsFollowsAndCancelsJobs) {
  start_farm_for_python();
  EXPECT_THAT(Process(python({"list"})).wait().output,
              testing::MatchesRegex("1 spheres[^ ]* queued 0%\n2 cairn[^ ]* queued 0%\n"));

  EXPECT_THAT(Process(python({"cancel", "2"})).wait().output, HasSubstr(" cancelled "));
  EXPECT_EQ(cluster_.ask({"jobs"}).items().at(1)["state"].text(), "cancelled");

  Process& follower = cluster_.start(python({"follow", "1"}));
  cluster_.add_worker();
  const Outcome followed = follower.wait();
  EXPECT_EQ(followed.status, 0) << followed.errors;
  EXPECT_THAT(followed.output, testing::EndsWith(" done 100%\n"));

  const Outcome refused = Process(python({"cancel", "99"})).wait();
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.errors, AllOf(HasSubstr("99"), Not(HasSubstr("Traceback"))));
}

}  // namespace
}  // namespace kiln
