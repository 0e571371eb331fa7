#include "tests/simulator/bench.h"
#include "tests/support/catch.h"

namespace tgauge::gpu {
namespace {

constexpr Stream kCopies{0};
constexpr Stream kKernels{1};
constexpr Stream kThird{2};

struct Pipeline : Bench {
  Pipeline() : Bench(compiled("right")), in(input(ramp<int>(4))), out(output<int>(8)) {}

  void increment(Stream stream, size_t offset = 0) {
    device->launch({"increment", {}, {4}, 0, {bytes_of(in), bytes_of(out + offset)}}, stream);
  }

  void order(Stream first, Stream second) {
    device->record({}, first);
    device->wait(second, {});
  }

  Address in;
  Address out;
};

TEST_CASE_METHOD(Pipeline, "a kernel must wait for the upload of its input") {
  SECTION("with no event") {}
  SECTION("with an event that was never recorded") { device->wait(kKernels, Event{3}); }
  SECTION("with an event from before the upload") {
    order(kCopies, kKernels);
    device->upload(in, "1234", kCopies);
  }
  CHECK_THAT(report(Kind::Memory, [&] { increment(kKernels); }),
             mentions("stream race on in") && mentions("by an upload on stream 0"));
}

TEST_CASE_METHOD(Pipeline, "copies must wait for the kernels that use their buffers") {
  order(kCopies, kKernels);
  increment(kKernels);
  CHECK_THAT(report(Kind::Memory, [&] { read<int>(out, 4); }),
             mentions("stream race on out") && mentions("write by kernel increment"));
  CHECK_THAT(report(Kind::Memory, [&] { device->upload(in, "1234", kCopies); }),
             mentions("stream race on in") && mentions("read by kernel increment"));
}

TEST_CASE_METHOD(Pipeline, "events order streams, also through a third") {
  order(kCopies, kThird);
  order(kThird, kKernels);
  increment(kKernels);
  order(kKernels, kCopies);
  CHECK(read<int>(out, 4) == std::vector{1, 2, 3, 4});
}

TEST_CASE_METHOD(Pipeline, "streams may share an input and write different parts of an output") {
  device->synchronise();
  increment(kKernels);
  increment(kThird, 16);
  device->synchronise();
  CHECK(read<int>(out, 8) == std::vector{1, 2, 3, 4, 1, 2, 3, 4});
}

}  // namespace
}  // namespace tgauge::gpu
