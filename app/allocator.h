#pragma once

// How the program uses glibc's allocator. Linking this also replaces the over-aligned forms of new and delete.
namespace kiln {

// Tiles come and go by the thousand. Left to itself, glibc gives their memory back and faults it in again each time.
// Call it while there is one thread.
void keep_freed_memory();

}  // namespace kiln
