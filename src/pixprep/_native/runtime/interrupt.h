// Lets Ctrl-C stop a long call, although the interpreter handles signals only while it has the GIL.
#pragma once

namespace pixprep {

struct Interrupted {};

// While one exists, check_interrupt on the main thread calls ask(context), at most ten times a second.
class InterruptWatch {
  public:
    InterruptWatch(bool (*ask)(void* context), void* context);
    ~InterruptWatch();
    InterruptWatch(const InterruptWatch&) = delete;

  private:
    friend void check_interrupt();

    bool (*const ask_)(void*);
    void* const context_;
    InterruptWatch* const outer_;  // a signal's handler may call a kernel too
    double last_asked_ = 0;
};

// Throws Interrupted if the call is to stop.
void check_interrupt();

}  // namespace pixprep
