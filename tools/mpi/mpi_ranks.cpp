// hgemmsim-mpi.so: all of hgemmsim that knows MPI. Any error in MPI ends the whole job.
#include <mpi.h>

#include <exception>

#include "tools/study/ranks.hpp"

namespace hgemmsim::study {
namespace {

class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
  }
  // A rank that fails alone must not wait for the others; the launcher then stops them.
  ~MpiRanks() override {
    if (rank_ == 0 || std::uncaught_exceptions() == 0) MPI_Finalize();
  }

  int rank() const override { return rank_; }
  int count() const override { return count_; }

  void send(int to, const std::string& text) override {
    MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, to, 0, MPI_COMM_WORLD);
  }

  std::optional<Message> receive() override {
    int arrived = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, &status);
    if (arrived == 0) return std::nullopt;
    int size = 0;
    MPI_Get_count(&status, MPI_CHAR, &size);
    Message message{status.MPI_SOURCE, std::string(size, '\0')};
    MPI_Recv(message.text.data(), size, MPI_CHAR, message.from, 0, MPI_COMM_WORLD, &status);
    return message;
  }

 private:
  int rank_ = 0, count_ = 0;
};

}  // namespace
}  // namespace hgemmsim::study

hgemmsim::study::Ranks* hgemmsim_join_ranks() { return new hgemmsim::study::MpiRanks; }
