#include "core/text.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

#include "core/error.h"
#include "scene/frames.h"
#include "tests/support/scratch_folder.h"
#include "wire/join_file.h"
#include "wire/messages.h"

namespace kiln {
namespace {

TEST(Printable, LeavesOrdinaryTextAlone) {
  const std::string text = "C:\\new \"sc\u00e8ne\" \u6a21\u578b\nline two";
  EXPECT_EQ(printable(text), text);
}

TEST(Printable, LetsNoControlCodeThrough) {
  EXPECT_TRUE(rc::check([](const std::string& text) {
    const std::string line = printable_line(text);
    RC_ASSERT(std::ranges::none_of(line, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }));
    RC_ASSERT(printable_line(line) == line);
  }));
}

TEST(Frames, AreDescribedAsTheyWouldBeTyped) {
  EXPECT_EQ(describe_frames(std::vector{1, 3, 5, 8, 10, 11, 12}), "1-5x2,8,10-12");
  EXPECT_TRUE(rc::check([] {
    const auto chosen = *rc::gen::nonEmpty(rc::gen::container<std::set<int>>(rc::gen::inRange(0, 300)));
    const std::vector frames(chosen.begin(), chosen.end());
    RC_ASSERT(parse_frames(describe_frames(frames)) == frames);
  }));
}

TEST(Address, TakesHostsAndPortsAndNothingElse) {
  for (const char* text : {"farm-1.example:7420", "127.0.0.1:0", "[::1]:65535"})
    EXPECT_EQ(Address::parse(text, "").text(), text);
  for (const char* text :
       {"", "farm", ":80", "farm:", "farm:65536", "farm:-1", "farm:8o", "::1:80", "unix:/socket:1"}) {
    EXPECT_THROW(Address::parse(text, ""), InputError) << text;
  }
}

TEST(JoinFile, ReadsAsWindowsSavesIt) {
  const ScratchFolder folder;
  const JoinFile join = JoinFile::read(folder.write("join.json",
                                                    "\xef\xbb\xbf{\r\n\"address\": \"farm:1\",\r\n\"token\": \"ab\", "
                                                    "\"certificate\": \"-----BEGIN CERTIFICATE-----\"}\r\n"));
  EXPECT_EQ(join.address, "farm:1");
  EXPECT_EQ(join.token, "ab");
}

TEST(JoinFile, IsRefusedIfNewerOrWithoutACertificate) {
  const ScratchFolder folder;
  for (const char* text :
       {R"({"address": "farm:1", "token": "ab", "certificate": ""})", "[]", "",
        R"({"version": 2, "address": "farm:1", "token": "ab", "certificate": "-----BEGIN CERTIFICATE-----"})"}) {
    EXPECT_THROW(JoinFile::read(folder.write("join.json", text)), InputError) << text;
  }
}

}  // namespace
}  // namespace kiln
