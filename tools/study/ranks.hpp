#pragma once

#include <memory>
#include <optional>
#include <string>

namespace hgemmsim::study {

/// The processes of an MPI job. Only the module hgemmsim-mpi.so is linked with MPI, so
/// the program starts as fast without it and runs where there is none.
class Ranks {
 public:
  struct Message {
    int from = 0;
    std::string text;
  };

  /// Leaves the job, waiting for all other ranks to do so.
  virtual ~Ranks() = default;

  virtual int rank() const = 0;
  virtual int count() const = 0;
  virtual void send(int to, const std::string& text) = 0;
  /// A message that has arrived, from any rank. Does not wait.
  virtual std::optional<Message> receive() = 0;
};

/// Whether hgemmsim-mpi.so was built and its MPI library is installed.
bool can_use_mpi();

/// Joins the job if mpirun or srun started several of this program; else null. Throws InputError
/// if they did, but MPI cannot be used.
std::unique_ptr<Ranks> join_ranks();

}  // namespace hgemmsim::study

/// The entry point of hgemmsim-mpi.so.
extern "C" hgemmsim::study::Ranks* hgemmsim_join_ranks();
