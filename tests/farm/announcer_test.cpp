#include <httplib.h>

#include <thread>

#include "tests/farm/toy_farm.h"

namespace kiln {
namespace {

class Announcing : public ToyFarm {
 protected:
  Announcing() {
    hook_.Post("/secret-path", [this](const httplib::Request& request, httplib::Response& response) {
      const std::scoped_lock lock(mutex_);
      response.status = is_up_ ? 200 : 503;
      if (is_up_) news_.push_back(Value::parse(request.body));
    });
    const int port = hook_.bind_to_any_port("127.0.0.1");
    thread_ = std::jthread([this] { hook_.listen_after_bind(); });
    wait_until("the webhook listens", [&] { return hook_.is_running(); });
    url_ = "http://127.0.0.1:" + std::to_string(port) + "/secret-path";
  }
  ~Announcing() override { hook_.stop(); }

  std::vector<Value> await_news(size_t count) {
    std::vector<Value> news;
    wait_until("the webhook is called", [&] {
      const std::scoped_lock lock(mutex_);
      news = news_;
      return news.size() >= count;
    });
    return news;
  }

  std::string url_;
  std::atomic<bool> is_up_ = true;

 private:
  httplib::Server hook_;
  std::mutex mutex_;
  std::vector<Value> news_;
  std::jthread thread_;
};

TEST_F(Announcing, AWebhookHearsOfJobsThatAreDoneOrFailedButNotOfPreviewsOrThoseCancelled) {
  cluster_.start_server({"KILN_WEBHOOK=" + url_});
  submit(Value::object({{"seed", 1}}));
  cluster_.ask({"cancel", "1"});
  cluster_.add_worker();
  v1::JobSpec spec = make_spec(Value::object());
  spec.set_streamed(true);
  await_end(submit(spec));
  spec = make_spec(Value::object());
  spec.set_title("<!channel>");
  await_end(submit(spec));
  await_end(submit(Value::object({{"fault", "input"}})));
  const std::vector<Value> news = await_news(2);
  EXPECT_EQ(news[0]["name"], "<!channel>");
  EXPECT_EQ(news[0]["text"], "Job 3 (&lt;!channel&gt;, by admin) is done");
  EXPECT_EQ(news[1]["state"], "failed");
  EXPECT_EQ(news[1]["note"], "the toy's input is bad");
}

TEST_F(Announcing, NewsOutlastsAWebhookThatIsDownAndACoordinatorThatIsKilled) {
  is_up_ = false;
  cluster_.set_server_environment({"KILN_WEBHOOK=" + url_});
  cluster_.start_server();
  cluster_.add_worker();
  await_end(submit(Value::object()));
  wait_for_log(cluster_.server(), "will be tried again");
  EXPECT_FALSE(contains(cluster_.server().errors(), "secret-path"));
  wait_for_log(cluster_.start_server(), "will be tried again");
  is_up_ = true;
  EXPECT_EQ(await_news(1)[0]["id"], 1);
}

TEST_F(Announcing, ACommandGetsAJobsNameAsTextAndNeverRunsIt) {
  cluster_.start_server({R"(KILN_ON_JOB_END=cat >news.json; echo "$KILN_JOB_STATE $KILN_JOB_NAME" >news.txt; exit 3)"});
  cluster_.add_worker();
  v1::JobSpec spec = make_spec(Value::object());
  spec.set_title("$(touch ran)\"; touch ran");
  submit(spec);
  wait_for_log(cluster_.server(), "it ended with status 3");
  EXPECT_EQ(cluster_.folder().read("news.txt"), "done " + spec.title() + "\n");
  EXPECT_EQ(Value::parse(cluster_.folder().read("news.json"))["id"], 1);
  EXPECT_FALSE(std::filesystem::exists(cluster_.folder() / "ran"));
}

}  // namespace
}  // namespace kiln
