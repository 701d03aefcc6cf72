#include "server/dashboard/api.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "scene/frames.h"
#include "server/jobs/listings.h"
#include "wire/messages.h"

namespace kiln {
namespace {

constexpr int kUsualPage = 25;
constexpr int kLargestPage = 200;
constexpr int kViewsOnPage = 12;
// More tiles than this would be under a few pixels each.
constexpr int kMostDrawnTiles = 40'000;

std::string text_in(const v1::WebRequest& request, const char* name) {
  const auto found = request.parameters().find(name);
  return found == request.parameters().end() ? "" : found->second;
}

template <class Integer>
std::optional<Integer> number_in(const v1::WebRequest& request, const char* name) {
  const std::string text = text_in(request, name);
  if (text.empty()) return std::nullopt;
  Integer number = 0;
  const auto [end, error] = std::from_chars(text.data(), std::to_address(text.end()), number);
  if (error != std::errc() || end != std::to_address(text.end())) {
    throw InputError("{} must be a whole number of usual size", name);
  }
  return number;
}

template <class Integer = int64_t>
Integer required(const v1::WebRequest& request, const char* name) {
  if (const std::optional<Integer> number = number_in<Integer>(request, name)) return *number;
  throw InputError("{} is needed", name);
}

ListQuery list_query(const v1::WebRequest& request) {
  v1::JobFilter filter;
  filter.set_text(text_in(request, "text"));
  filter.set_state(text_in(request, "state"));
  filter.set_owner(text_in(request, "owner"));
  return {.filter = filter,
          .offset = std::max(number_in<int>(request, "offset").value_or(0), 0),
          .count = std::min(number_in<int>(request, "count").value_or(kUsualPage), kLargestPage)};
}

v1::WebReply as_json(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  v1::WebReply reply;
  if (!google::protobuf::util::MessageToJsonString(message, reply.mutable_body(), options).ok()) {
    throw Error("the answer cannot be written as JSON");
  }
  return reply;
}

// Where the job failed, or else where its work is going on.
int view_of_interest(const v1::JobOutline& outline, v1::JobState state) {
  const auto& views = outline.views();
  const auto holds_failure = [&](const v1::View& view) { return view.final_stage() >= outline.failed_tile().stage(); };
  const auto is_unfinished = [](const v1::View& view) { return view.finished_tiles() < view.tiles(); };
  const auto found = outline.has_failed_tile() ? std::ranges::find_if(views, holds_failure)
                                               : std::ranges::find_if(views, is_unfinished);
  if (found == views.end()) return state == v1::JOB_STATE_DONE ? 0 : views.size() - 1;
  // The frame before is better to look at than one with nothing in it yet.
  const bool is_blank = found->finished_tiles() == 0 && found != views.begin() && !outline.has_failed_tile();
  return static_cast<int>(found - views.begin()) - (is_blank ? 1 : 0);
}

}  // namespace

v1::WebReply DashboardApi::answer(const Caller& caller, const v1::WebRequest& request) {
  caller.require(Role::kViewer, "use the dashboard");
  if (request.is_action()) return act(caller, request);
  const std::string& path = request.path();
  if (path == "me") {
    v1::WebReply reply;
    reply.set_body(Value::object({{"name", caller.name}, {"role", role_name(caller.role)}}).dump());
    return reply;
  }
  if (path == "jobs") return as_json(coordinator_.search_jobs(caller, list_query(request)));
  if (path == "workers") return as_json(coordinator_.search_workers(list_query(request)));
  if (path == "job") return as_json(describe_job(caller, required(request, "job"), number_in<int>(request, "view")));
  if (path == "picture" || path == "thumbnail") {
    return gallery_.picture(
        {required(request, "job"), number_in<int>(request, "view").value_or(0), path == "thumbnail"},
        number_in<int64_t>(request, "have").value_or(0));
  }
  throw InputError("there is no such call");
}

v1::WebReply DashboardApi::act(const Caller& caller, const v1::WebRequest& request) {
  const std::string& path = request.path();
  if (path == "drain" || path == "enable" || path == "forget") {
    v1::DrainRequest drain;
    drain.set_worker(required(request, "worker"));
    drain.set_drained(path == "drain");
    drain.set_forget(path == "forget");
    return as_json(coordinator_.drain(caller, drain));
  }
  const std::optional<v1::ControlRequest::Action> action = action_named(path);
  if (!action) throw InputError("there is no such action");
  v1::ControlRequest control;
  control.set_job(required(request, "job"));
  control.set_action(*action);
  if (action == v1::ControlRequest::ACTION_SET_PRIORITY) control.set_priority(required<int>(request, "priority"));
  if (const std::string frames = text_in(request, "frames"); !frames.empty()) {
    for (const int frame : parse_frames(frames)) control.add_frames(frame);
  }
  return as_json(coordinator_.control(caller, control));
}

v1::JobDetail DashboardApi::describe_job(const Caller& caller, JobId job, std::optional<int> wanted_view) {
  v1::JobDetail detail;
  *detail.mutable_status() = coordinator_.status(job);
  detail.mutable_status()->set_read_only(!caller.may_manage(detail.status().owner()));
  const v1::JobOutline outline = coordinator_.outline(job);
  const auto& views = outline.views();
  *detail.mutable_stages() = outline.stages();
  detail.set_view_count(views.size());
  if (views.empty()) return detail;

  const int of_interest = view_of_interest(outline, detail.status().state());
  const int chosen = std::clamp(wanted_view.value_or(of_interest), 0, views.size() - 1);
  const int first = chosen - chosen % kViewsOnPage;
  detail.set_view(chosen);
  detail.set_first_view(first);
  detail.mutable_views()->Assign(views.begin() + first, views.begin() + std::min(first + kViewsOnPage, views.size()));
  if (outline.has_failed_tile() && chosen == of_interest) *detail.mutable_failed_tile() = outline.failed_tile();
  detail.set_tone_map_replaced(gallery_.look(job).is_replaced);

  // The draft is where the time goes, unless it was imported.
  v1::TileSheet final_tiles = coordinator_.sheet(job, views[chosen].final_stage());
  *detail.mutable_size() = final_tiles.tiling().grid();
  v1::TileSheet tiles = coordinator_.sheet(job, views[chosen].draft_stage());
  if (tiles.made_by().empty()) tiles = std::move(final_tiles);
  tiles.clear_blobs();
  if (tiles.made_by_size() <= kMostDrawnTiles) *detail.mutable_tiles() = std::move(tiles);
  return detail;
}

}  // namespace kiln
