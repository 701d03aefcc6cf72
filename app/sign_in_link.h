#pragma once

#include <functional>

#include "client/console.h"

namespace kiln {

// Prints a link that signs one browser in, and on a desktop opens a browser on a second one. With --json it only prints
// {"url": ...}. The fingerprint is that of the certificate, under HTTPS.
void offer_sign_in_link(const Console& console, bool no_browser, const std::function<std::string()>& make_link,
                        const Value& fingerprint = {});

}  // namespace kiln
