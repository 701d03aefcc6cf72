#include "app/edit_command.h"

#include "app/sign_in_link.h"
#include "app/signals.h"

namespace kiln {

void edit_command(const Console& console, const EditorOptions& options, bool no_browser, const std::stop_token& stop) {
  Editor editor(options);
  offer_sign_in_link(console, no_browser, [&] { return editor.make_link(); });
  console.remark("Serving the editor from here. Press Ctrl-C to stop; unsaved work is kept for next time.");
  sleep_until_stopped(stop);
}

}  // namespace kiln
