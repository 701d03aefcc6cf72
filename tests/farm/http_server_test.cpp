#include "server/rpc/http_server.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <openssl/ssl.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <csignal>
#include <latch>
#include <thread>

#include "core/waiting.h"
#include "server/rpc/certificate.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

// Sends any bytes, which an HTTP client would not.
class Peer {
 public:
  Peer(int port, bool is_encrypted) {
    // OpenSSL's writes would raise it once the server has cut this peer off.
    std::signal(SIGPIPE, SIG_IGN);
    BIO* chain = BIO_new_connect(("127.0.0.1:" + std::to_string(port)).c_str());
    channel_.reset(is_encrypted ? BIO_push(BIO_new_ssl(tls_.get(), /*client=*/1), chain) : chain);
  }

  bool send(std::string_view bytes) const {
    for (size_t count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
      if (BIO_write_ex(channel_.get(), bytes.data(), bytes.size(), &count) != 1) return false;
    }
    return true;
  }
  std::string answer() const {
    std::string text;
    std::array<char, 4096> piece{};
    for (size_t count = 0; BIO_read_ex(channel_.get(), piece.data(), piece.size(), &count) == 1;) {
      text.append(piece.data(), count);
    }
    return text;
  }

 private:
  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> tls_{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  std::unique_ptr<BIO, decltype(&BIO_free_all)> channel_{nullptr, BIO_free_all};
};

// The parameter is whether it speaks HTTPS.
class Http : public testing::TestWithParam<bool> {
 protected:
  Peer connect() const { return {server_.address().port, GetParam()}; }
  std::string ask(std::string_view request) const {
    const Peer peer = connect();
    peer.send(request);
    return peer.answer();
  }
  // A request of exactly this many bytes.
  static std::string padded(size_t bytes) {
    std::string request = "GET /0 HTTP/1.1\r\n";
    while (bytes - request.size() > 2000) request += "a: " + std::string(1000, 'b') + "\r\n";
    return request + "c: " + std::string(bytes - request.size() - 7, 'd') + "\r\n\r\n";
  }

  static constexpr int kWaiters = 100;
  std::latch waiting_{kWaiters};
  std::latch released_{kWaiters};

 private:
  std::filesystem::path certificate() const {
    if (!GetParam()) return {};
    ensure_certificate(folder_ / "own.pem");
    return folder_ / "own.pem";
  }
  HttpReply answer(const HttpRequest& request) {
    if (request.path == "/echo") return {.body = request.read_body(request.number("limit").value())};
    if (request.path == "/stream") {
      return {.stream = [breaks = request.parameters.contains("break")](const HttpSink& send) {
        for (const char* piece : {"one", "", "three"}) send(piece);
        if (breaks) throw Error("broken");
      }};
    }
    if (request.path == "/wait") {
      waiting_.count_down();
      sleep_unless_stopped(std::chrono::hours(1), request.stop);
      released_.count_down();
      return {};
    }
    return {.body = request.peer + std::string(std::stoi(request.path.substr(1)), '.')};
  }

  ScratchFolder folder_;
  HttpServer server_{{"127.0.0.1", 0}, [this](const HttpRequest& request) { return answer(request); }, certificate()};
};

TEST_P(Http, ALargeAnswerArrivesWholeAndTheHandlerKnowsThePeer) {
  EXPECT_TRUE(ask("GET /8000000 HTTP/1.1\r\n\r\n").ends_with("\r\n\r\n127.0.0.1" + std::string(8'000'000, '.')));
}

TEST_P(Http, TheAnswerToHeadHasTheLengthButNotTheBody) {
  const std::string answer = ask("HEAD /3 HTTP/1.1\r\n\r\n");
  EXPECT_TRUE(answer.find("\r\nContent-Length: 12\r\n") != std::string::npos) << answer;
  EXPECT_TRUE(answer.ends_with("\r\n\r\n")) << answer;
}

TEST_P(Http, ABodyThatIsAnnouncedIsNotWaitedFor) {
  for (const std::string header : {"Content-Length: 99999999999", "Transfer-Encoding: chunked"})
    EXPECT_TRUE(ask("POST /0 HTTP/1.1\r\n" + header + "\r\n\r\n").starts_with("HTTP/1.1 200 ")) << header;
}

TEST_P(Http, ABodyArrivesWholeUnlessItIsOverTheLimitOrOfUnknownLength) {
  for (const size_t size : {0, 5, 3'000'000}) {
    std::string body(size, '\0');
    for (size_t at = 0; at < size; ++at) body[at] = static_cast<char>(at % 251);
    const auto post = [&](size_t limit) {
      return ask(fmt::format("POST /echo?limit={} HTTP/1.1\r\nContent-Length: {}\r\n\r\n{}", limit, size, body));
    };
    EXPECT_TRUE(post(size).ends_with("\r\n\r\n" + body)) << size;
    EXPECT_TRUE(size == 0 || post(size - 1).starts_with("HTTP/1.1 413 ")) << size;
  }
  EXPECT_TRUE(ask("POST /echo?limit=9 HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n").starts_with("HTTP/1.1 411 "));
}

TEST_P(Http, AStreamThatBreaksCannotPassForAWholeOne) {
  EXPECT_TRUE(ask("GET /stream HTTP/1.1\r\n\r\n").ends_with("\r\n\r\n3\r\none\r\n5\r\nthree\r\n0\r\n\r\n"));
  EXPECT_TRUE(ask("GET /stream?break HTTP/1.1\r\n\r\n").ends_with("three\r\n"));
}

TEST_P(Http, HandlersThatWaitHoldUpNobodyAndLearnThatTheirPeersHaveLeft) {
  std::vector<Peer> peers;
  peers.reserve(kWaiters);
  for (int index = 0; index < kWaiters; ++index) peers.emplace_back(connect()).send("GET /wait HTTP/1.1\r\n\r\n");
  waiting_.wait();
  EXPECT_TRUE(ask(padded(100)).starts_with("HTTP/1.1 200 "));
  EXPECT_FALSE(released_.try_wait());
  peers.clear();
  released_.wait();
}

TEST_P(Http, NonsenseOrAHandlerThatThrowsGetsAStatusAndStopsNothing) {
  EXPECT_TRUE(ask("nonsense\r\n\r\n").starts_with("HTTP/1.1 400 "));
  EXPECT_TRUE(ask("GET /no-number HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 500 "));
  EXPECT_TRUE(ask("GET /0 HTTP/1.0\r\n\r\n").starts_with("HTTP/1.1 200 "));
}

TEST_P(Http, AHeadMayComeAByteAtATime) {
  const Peer peer = connect();
  for (const char byte : padded(100)) peer.send({&byte, 1});
  EXPECT_TRUE(peer.answer().starts_with("HTTP/1.1 200 "));
}

TEST_P(Http, AHeadMayTake32KibAndNoMore) {
  EXPECT_TRUE(ask(padded(32768)).starts_with("HTTP/1.1 200 "));
  EXPECT_TRUE(ask(padded(32769).substr(0, 32768)).starts_with("HTTP/1.1 431 "));
}

TEST_P(Http, EndlessHeadersOrAnEndlessLineAreCutOff) {
  // More than the system's buffers hold.
  constexpr int kMegabytes = 64;
  for (const std::string_view filler : {"a: b\r\n", "a"}) {
    std::string megabyte;
    while (megabyte.size() < 1'000'000) megabyte += filler;
    const Peer peer = connect();
    peer.send("GET /0 HTTP/1.1\r\n");
    int sent = 0;
    while (sent < kMegabytes && peer.send(megabyte)) ++sent;
    EXPECT_LT(sent, kMegabytes);
  }
  EXPECT_TRUE(ask(padded(100)).starts_with("HTTP/1.1 200 "));
}

TEST_P(Http, PeersThatStallAtAnyStepHoldUpNobody) {
  // More of each than there are threads. The answers are more than the system's buffers hold.
  constexpr int kPeers = 70;
  std::vector<Peer> stalled;
  stalled.reserve(size_t{2} * kPeers);
  for (int index = 0; index < kPeers; ++index) stalled.emplace_back(connect()).send("GET /5000000 HTTP/1.1\r\n\r\n");
  const Peer first = connect();
  first.send("GET /0 HT");
  for (int index = 0; index < kPeers; ++index) stalled.emplace_back(connect()).send("G");
  EXPECT_TRUE(ask(padded(100)).starts_with("HTTP/1.1 200 "));
  // Had that waited for the others to be cut off, this one would have been too.
  first.send("TP/1.1\r\n\r\n");
  EXPECT_TRUE(first.answer().starts_with("HTTP/1.1 200 "));
}

TEST_P(Http, APeerThatTricklesItsHeadIsCutOff) {
  // Too few to fill the head, and each comes well within the patience for one read.
  constexpr int kBytes = 200;
  const Peer peer = connect();
  int sent = 0;
  for (; sent < kBytes && peer.send("a"); ++sent) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_LT(sent, kBytes);
}

INSTANTIATE_TEST_SUITE_P(PlainAndEncrypted, Http, testing::Bool());

// The path and the parameters that a handler is given for a target.
std::string understood(const std::string& target) {
  static const HttpServer server({"127.0.0.1", 0}, [](const HttpRequest& request) {
    HttpReply reply{.body = request.path};
    for (const auto& [name, value] : request.parameters) reply.body += fmt::format("|{}:{}", name, value);
    return reply;
  });
  const Peer peer(server.address().port, false);
  peer.send("GET " + target + " HTTP/1.1\r\n\r\n");
  const std::string answer = peer.answer();
  return answer.substr(answer.find("\r\n\r\n") + 4);
}

TEST(HttpTarget, IsReadAsBrowsersWriteIt) {
  EXPECT_EQ(understood("/a+b%20c?x=1+2&&flag&x=3&y=a=b?"), "/a+b c|flag:|x:1 2|y:a=b?");
  EXPECT_EQ(understood("/%?a=%4&b=%zz%-1%41"), "/%|a:%4|b:%zz%-1A");
}

RC_GTEST_PROP(HttpTarget, CarriesAnyBytesThatArePercentEncoded, (const std::string& text)) {
  std::string encoded;
  for (const unsigned char byte : text) encoded += fmt::format("%{:02X}", byte);
  RC_ASSERT(understood(fmt::format("/{0}?n{0}={0}", encoded)) == fmt::format("/{0}|n{0}:{0}", text));
}

}  // namespace
}  // namespace kiln
