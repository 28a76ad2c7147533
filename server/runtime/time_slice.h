// Asks the kernel to run a thread soon after it wakes.
#pragma once

namespace carom::server {

// Gives the calling thread a short time slice, and so an early deadline in Linux's scheduler from 6.12 on.
// Its share of the processor stays the same. Older kernels ignore it, and a sandbox may refuse it.
void ShortenTimeSlice();

}  // namespace carom::server
