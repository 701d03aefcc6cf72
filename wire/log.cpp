#include "wire/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "core/text.h"

namespace kiln {

Log::Log(Level level, Format format) : level_(level), format_(format) {
  logger_ = std::make_shared<spdlog::logger>("kiln", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger_->set_pattern(format == Format::kJson ? R"({"time":"%Y-%m-%dT%H:%M:%S.%e%z","level":"%l",%v})"
                                               : "%Y-%m-%d %H:%M:%S.%e %l: %v");
}

void Log::write(Level level, std::string_view message, Fields fields) const {
  if (level < level_) return;
  const bool json = format_ == Format::kJson;
  std::string line = json ? "\"message\":" + Value(printable(message)).dump() : std::string(message);
  for (const auto& [key, value] : fields) line += (json ? ",\"" + key + "\":" : " " + key + "=") + value.dump();
  if (!json) line = printable_line(line);
  logger_->log(level == Level::kInfo ? spdlog::level::info : spdlog::level::warn, spdlog::string_view_t(line));
}

}  // namespace kiln
