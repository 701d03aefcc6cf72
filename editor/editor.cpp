#include "editor/editor.h"

#include "core/farm_errors.h"
#include "core/read_file.h"
#include "core/text.h"
#include "editor/brush_pictures.h"
#include "editor/catalogue.h"
#include "editor/exports.h"
#include "editor/preview.h"
#include "editor/preview_cache.h"
#include "server/dashboard/site.h"

namespace kiln {

// The build defines it.
std::span<const WebFile> editor_files();

namespace {

constexpr uint64_t kLargestRequest = uint64_t{48} << 20;
constexpr size_t kSecretBytes = 32;

Value read_json(const HttpRequest& request) { return Value::parse(request.read_body(kLargestRequest)); }

// The head has gone by the time that the work can fail, so a failure is the last packet.
HttpReply packets(std::function<void(const Packet::Sink&)> work) {
  return {.type = "application/octet-stream", .stream = [work = std::move(work)](const HttpSink& sink) {
            try {
              work(sink);
            } catch (const Interrupted&) {
              throw;
            } catch (const std::exception& error) {
              Packet().send(sink, "error", Value::object({{"error", printable(error.what())}}));
            }
          }};
}

}  // namespace

class Editor::Service {
 public:
  explicit Service(const EditorOptions& options)
      : folder_(options.job),
        loader_(folder_.folder()),
        cache_(options.home, options.cache_bytes, options.memory_bytes),
        engine_{cache_, options.engine},
        exports_(folder_, options.farm),
        site_({.files = editor_files(),
               .read_secret = [secret = random_hex(kSecretBytes)] { return secret; },
               .api = [this](const HttpRequest& request) { return answer(request); }}),
        server_({"127.0.0.1", 0}, [this](const HttpRequest& request) { return site_.answer(request); }) {}

  std::string make_link() { return site_.make_link(server_.address(), /*is_encrypted=*/false); }

 private:
  HttpReply answer(const HttpRequest& request) try {
    const std::string_view call = std::string_view(request.path).substr(kApiPrefix.size());
    if (std::optional<HttpReply> reply = request.method == "POST" ? act(call, request) : look_up(call, request))
      return std::move(*reply);
    throw HttpError(kHttpNotFound, "there is no such call");
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error("{}: {}", shown(error.path1()), error.code().message());
  }

  std::optional<HttpReply> look_up(std::string_view call, const HttpRequest& request) {
    if (call == "start") {
      return json_reply(Value::object({{"name", folder_.job().filename().string()},
                                       {"catalogue", editor_catalogue()},
                                       {"has_farm", exports_.has_farm()},
                                       {"text", folder_.read_text()},
                                       {"layout", folder_.read_layout()},
                                       {"draft_version", folder_.draft_version()},
                                       {"draft", folder_.read_draft()}}));
    }
    if (call == "file") {
      const std::string text = folder_.read_text();
      const std::string version = Hash::of(text).hex();
      return json_reply(
          Value::object(
              {{"version", version}, {"is_stale", loader_.is_stale()}, {"draft_version", folder_.draft_version()}})
              .with("text", version == request.parameter("known") ? Value() : Value(text)));
    }
    if (call == "files") return json_reply(folder_.list_files());
    if (call == "render") {
      const std::filesystem::path name = std::filesystem::path(request.parameter("name")).filename();
      if (name.extension() != ".png") throw InputError("a render is a .png file");
      return HttpReply{.type = "image/png", .body = read_file(folder_.inside((kRenderFolder / name).string()))};
    }
    return {};
  }

  std::optional<HttpReply> act(std::string_view call, const HttpRequest& request) {
    if (call == "paint") return paint(request);
    const Value body = read_json(request);
    const std::stop_token stop = request.stop;
    if (call == "save") {
      return json_reply(Value::object(
          {{"saved", folder_.save(body["text"].text(), body["base"].text(), body["layout"], body["pictures"])}}));
    }
    if (call == "draft") {
      const auto version = folder_.write_draft(body["draft"], body.has("known") ? body["known"].text() : "");
      return json_reply(Value::object().with("version", version ? Value(*version) : Value()));
    }
    if (call == "keep") {
      return json_reply(Value::object(
          {{"name", body.has("text") ? folder_.keep_copy(body["text"].text()) : folder_.keep_copy_of_file()}}));
    }
    if (call == "painting") {
      return packets([=, this](const Packet::Sink& sink) {
        send_painting(folder_, body["name"].text(), body.has("hash") ? body["hash"].text() : "", sink);
      });
    }
    if (call == "preview") {
      return packets([=, this](const Packet::Sink& sink) {
        send_preview(*load(body, stop), PreviewRequest::read(body["options"]), engine_, sink, stop);
      });
    }
    if (call == "render")
      return packets(
          [=, this](const Packet::Sink& sink) { exports_.render(*load(body, stop), body["options"], sink, stop); });
    if (call == "bake")
      return packets([=, this](const Packet::Sink& sink) { exports_.bake(body["options"], sink, stop); });
    if (call == "cancel")
      return packets(
          [=, this](const Packet::Sink& sink) { exports_.cancel_on_farm(body["job"].integer(), sink, stop); });
    return {};
  }

  // "forget" is a picture from the middle of a stroke, to which no undoing leads back.
  HttpReply paint(const HttpRequest& request) {
    const auto side = [&](const char* name) {
      return static_cast<int>(std::clamp<int64_t>(request.number(name).value_or(0), 0, kLargestPaintedSide + 1));
    };
    const Hash name = store_painting(folder_, {side("width"), side("height")}, request.read_body(kLargestRequest));
    if (const std::string old = request.parameter("forget"); !old.empty() && old != name.hex())
      folder_.forget_picture(Hash::from_hex(old));
    return json_reply(Value::object({{"hash", name.hex()}}));
  }

  std::shared_ptr<const EditedJob> load(const Value& body, const std::stop_token& stop) {
    return loader_.load(folder_.parse(body["text"].text(), body["pictures"]), stop);
  }

  JobFolder folder_;
  JobLoader loader_;
  PreviewCache cache_;
  PreviewEngine engine_;
  Exports exports_;
  Site site_;
  HttpServer server_;
};

Editor::Editor(const EditorOptions& options) : service_(std::make_unique<Service>(options)) {}

Editor::~Editor() = default;

std::string Editor::make_link() { return service_->make_link(); }

}  // namespace kiln
