#pragma once

#include "picture/delivery.h"

namespace kiln {

// The base of a delivery that adds something to another.
class ForwardingDelivery : public Delivery {
 public:
  explicit ForwardingDelivery(std::unique_ptr<Delivery> files) : files_(std::move(files)) {}

  WorkDate date_as_newest() override { return files_->date_as_newest(); }
  void resume() override { files_->resume(); }
  void receive(const OutputId& output, const Raster& raster) override { files_->receive(output, raster); }
  std::vector<OutputId> take_finished() override { return files_->take_finished(); }
  void salvage() override { files_->salvage(); }
  std::vector<std::filesystem::path> finish() override { return files_->finish(); }
  std::vector<std::filesystem::path> kept() const override { return files_->kept(); }

 private:
  std::unique_ptr<Delivery> files_;
};

}  // namespace kiln
