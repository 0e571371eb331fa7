#pragma once

#include "targets/compiler.h"
#include "targets/worker/serve.h"

namespace tgauge {

/// In a worker: answers the requests of requests.h with a compiler in this process.
class CompilerHost : public Responder {
 public:
  explicit CompilerHost(std::unique_ptr<Compiler> compiler) : compiler_(std::move(compiler)) {}

  Message greeting() const override;
  Message reply_to(const Message& request) override;

 private:
  Message use_executable(const Message& request);
  Message use_compiler(const Message& request);

  std::unique_ptr<Compiler> compiler_;
  std::unique_ptr<Executable> executable_;
};

/// The failure of a case that doesn't fit in the worker's memory limit.
RunFailure out_of_memory();

}  // namespace tgauge
