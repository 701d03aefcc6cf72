// What a browser cannot be made to show. The rest of the dashboard is tested in tests/dashboard.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/farm_errors.h"
#include "picture/canvas.h"
#include "server/dashboard/look.h"
#include "server/dashboard/site.h"
#include "tests/farm/toy_farm.h"

namespace kiln {
namespace {

class SigningIn : public testing::Test {
 protected:
  static constexpr int kPort = 7421;

  SignIn::Credentials sign_in() { return sign_in_.redeem(sign_in_.issue_ticket(now_), kPort, now_).value(); }
  std::string cookie() { return sign_in().cookie; }

  std::string token_ = "a token";
  SignIn sign_in_{[this] { return token_; }};
  SignIn::Time now_ = SignIn::now();
};

TEST_F(SigningIn, ATicketLastsTenMinutesAndACookieAWeek) {
  EXPECT_TRUE(sign_in_.redeem(sign_in_.issue_ticket(now_), kPort, now_ + std::chrono::minutes(10)));
  EXPECT_FALSE(sign_in_.redeem(sign_in_.issue_ticket(now_), kPort, now_ + std::chrono::minutes(11)));
  EXPECT_TRUE(sign_in_.admits("a=b; " + cookie() + "; c=d", now_ + std::chrono::days(7)));
  EXPECT_FALSE(sign_in_.admits(cookie(), now_ + std::chrono::days(8)));
}

TEST_F(SigningIn, ANewTokenVoidsTicketsAndCookies) {
  const std::string old_cookie = cookie();
  const std::string ticket = sign_in_.issue_ticket(now_);
  token_ = "another";
  EXPECT_FALSE(sign_in_.admits(old_cookie, now_));
  EXPECT_FALSE(sign_in_.redeem(ticket, kPort, now_));
}

TEST_F(SigningIn, AKeyWorksOnItsOwnPortForAWeekAndNoCookieStandsInForIt) {
  const auto [cookie, key] = sign_in();
  EXPECT_TRUE(sign_in_.open_key(key, kPort, now_ + std::chrono::days(7)));
  EXPECT_FALSE(sign_in_.open_key(key, kPort, now_ + std::chrono::days(8)));
  EXPECT_FALSE(sign_in_.open_key(key, kPort + 1, now_));
  for (const std::string& other : {std::string(), cookie, cookie.substr(cookie.find('=') + 1)})
    EXPECT_FALSE(sign_in_.open_key(other, kPort, now_)) << other;
  token_ = "another";
  EXPECT_FALSE(sign_in_.open_key(key, kPort, now_));
}

TEST_F(SigningIn, AKeyAndAPassHoldThePersonsTokenUnseen) {
  const std::string key = sign_in_.redeem(sign_in_.issue_ticket(now_, "AAAAAAAA"), kPort, now_).value().key;
  EXPECT_EQ(sign_in_.open_key(key, kPort, now_), "AAAAAAAA");
  EXPECT_EQ(key.find("4141414141414141"), std::string::npos);
  const std::string pass = sign_in_.issue_pass("AAAAAAAA", "/api/a", kPort, now_);
  EXPECT_EQ(sign_in_.open_pass(pass, "/api/a", kPort, now_), "AAAAAAAA");
  EXPECT_FALSE(sign_in_.open_pass(pass, "/api/b", kPort, now_));
  EXPECT_FALSE(sign_in_.open_pass(pass, "/api/a", kPort, now_ + std::chrono::minutes(11)));
  EXPECT_FALSE(sign_in_.open_key(pass, kPort, now_));
}

TEST_F(SigningIn, ACookieWithAnyCharacterChangedOrCutOffIsRefused) {
  const std::string good = cookie();
  for (size_t place = 0; place < good.size(); ++place) {
    std::string changed = good;
    changed[place] = changed[place] == '9' ? '8' : '9';
    EXPECT_FALSE(sign_in_.admits(changed, now_)) << changed;
    EXPECT_FALSE(sign_in_.admits(good.substr(0, place), now_)) << place;
  }
}

TEST(Site, OverPlainHttpOnlyLoopbackIsServedAndNoTicketIsSpent) {
  Site site({.files = dashboard_files(), .read_secret = [] { return "a token"; }});
  const std::string link = site.make_link({"127.0.0.1", 80}, false);
  const auto sign_in = [&](const char* peer, const char* host) {
    return site.answer({.method = "GET",
                        .path = "/sign-in",
                        .parameters = {{"ticket", link.substr(link.find('=') + 1)}},
                        .peer = peer,
                        .host = host});
  };
  for (const char* peer : {"192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1", ""}) {
    EXPECT_EQ(sign_in(peer, "localhost").status, 403) << peer;
  }
  for (const char* host : {"127.0.0.1.example", "localhost.example:80", "example:127.0.0.1", "0.0.0.0:80", ""}) {
    EXPECT_EQ(sign_in("127.0.0.1", host).status, 403) << host;
  }
  EXPECT_EQ(sign_in("::ffff:127.0.0.1", "localhost").headers.at(0).first, "Set-Cookie");
  for (const char* host : {"127.0.0.1:7421", "[::1]", "[::1]:7421"})
    EXPECT_EQ(sign_in("::1", host).status, 303) << host;
}

TEST(Look, AToneMapInAFileIsReplacedButKeepsItsExposure) {
  const Look look(check_settings(Value::parse(R"({"kind": "post", "image": {"size": 1, "tile": 1, "tiles": []},
      "tonemap": {"type": "ocio", "config": "/studio/config.ocio", "exposure": 2}})")));
  EXPECT_TRUE(look.is_replaced);
  EXPECT_EQ(look.metering.tone_map.parameters["type"], "standard");
  EXPECT_EQ(look.metering.tone_map.exposure, 2);
}

RC_GTEST_PROP(Canvas, FinalTilesOfAnySizeCoverItAndDraftsDoNotShowThrough, ()) {
  const auto any_size = [] { return Size{*rc::gen::inRange(1, 40), *rc::gen::inRange(1, 40)}; };
  const Size size = any_size();
  Canvas canvas(size);
  const auto paint = [&](float grey, int rank) {
    const Tiling tiling{any_size(), any_size()};
    for (int index = 0; index < tiling.count(); ++index) {
      Image tile(tiling.rect(index), 1);
      tile.at(0, tile.rect().x, tile.rect().y) = grey;
      tile.extend_edges({tile.rect().x, tile.rect().y, 1, 1});
      canvas.paint_colors(tile, Rect::of(tiling.grid), rank);
    }
  };
  paint(0.25F, 0);
  paint(0.5F, Canvas::kFinal);
  paint(1, 16);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) RC_ASSERT(canvas.image().at(1, x, y) == 0.5F);
  }
}

using DashboardCalls = ToyFarm;

TEST_F(DashboardCalls, ABrowserIsGivenAPrivatePageAndNoTicket) {
  namespace fs = std::filesystem;
  const ScratchFolder desktop;
  fs::permissions(
      desktop.write("xdg-open", "#!/bin/sh\nprintf %s \"$*\" >\"$0.new\" && /bin/mv \"$0.new\" \"$0.words\"\n"),
      fs::perms::owner_all);
  const Command command = cluster_.command("client", {"dashboard", "--farm", cluster_.join_file("client")},
                                           {"DISPLAY=:none", "PATH=" + desktop.path().string()});
  ASSERT_EQ(Process(command).wait().status, 0);
  wait_until("the browser is opened", [&] { return fs::exists(desktop / "xdg-open.words"); });
  const fs::path page = desktop.read("xdg-open.words");
  EXPECT_EQ(page, cluster_.folder() / "client/sign-in.html");
  EXPECT_EQ(fs::status(page).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_PRED2(contains, cluster_.folder().read("client/sign-in.html"), "/sign-in?ticket=");
}

TEST_F(DashboardCalls, OnesThatMakeNoSenseAreRefusedAndChangeNothing) {
  const int64_t job = submit(Value::object());
  const auto call = [&](bool is_action, const char* path, const std::map<std::string, std::string>& parameters) {
    v1::WebRequest request;
    request.set_is_action(is_action);
    request.set_path(path);
    request.mutable_parameters()->insert(parameters.begin(), parameters.end());
    return connect().browse(request, {}).body();
  };
  EXPECT_THROW(call(false, "cancel", {{"job", "1"}}), InputError);
  EXPECT_THROW(call(true, "cancel", {{"job", "1x"}}), InputError);
  EXPECT_THROW(call(true, "priority", {{"job", "1"}}), InputError);
  EXPECT_THROW(call(true, "priority", {{"job", "1"}, {"priority", "1000001"}}), InputError);
  EXPECT_THROW(call(true, "priority", {{"job", "1"}, {"priority", "4294967297"}}), InputError);
  EXPECT_THROW(call(true, "drain", {{"worker", "9"}}), InputError);
  EXPECT_THROW(call(false, "picture", {{"job", "1"}, {"view", "-1"}}), InputError);
  EXPECT_THROW(call(false, "job", {{"job", "2"}}), InputError);
  EXPECT_EQ(Value::parse(call(false, "jobs", {{"offset", "2147483647"}, {"count", "-1"}}))["matches"], 1);
  EXPECT_EQ(status(job).state(), v1::JOB_STATE_QUEUED);
  EXPECT_EQ(status(job).priority(), 0);
}

}  // namespace
}  // namespace kiln
