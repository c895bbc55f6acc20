// Makes a program, and every library in it, see a processor without AVX-512. Load it with LD_AUDIT, which comes before
// Hyperscan and the C library choose their functions. The kernel turns each CPUID instruction into a signal, and the
// handler answers it.

#include <csignal>
#include <cstring>

#include <asm/prctl.h>
#include <cpuid.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

bool allow_cpuid(bool allowed) {
  return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed ? 1 : 0) == 0;
}

void answer_cpuid(int /*signal*/, siginfo_t* cause, void* context) {
  auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto* instruction = reinterpret_cast<const char*>(registers[REG_RIP]);  // NOLINT
  if (cause->si_code != SI_KERNEL || std::memcmp(instruction, "\x0F\xA2", 2) != 0) {
    (void)std::signal(SIGSEGV, SIG_DFL);
    return;
  }
  const auto leaf = static_cast<unsigned>(registers[REG_RAX]);
  const auto subleaf = static_cast<unsigned>(registers[REG_RCX]);
  unsigned a = 0, b = 0, c = 0, d = 0;
  allow_cpuid(true);
  __cpuid_count(leaf, subleaf, a, b, c, d);
  allow_cpuid(false);
  if (leaf == 7 && subleaf == 0) {
    b &= ~static_cast<unsigned>(bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL);
    c &= ~static_cast<unsigned>(bit_AVX512VBMI | bit_AVX512VBMI2);
  }
  registers[REG_RAX] = a;
  registers[REG_RBX] = b;
  registers[REG_RCX] = c;
  registers[REG_RDX] = d;
  registers[REG_RIP] += 2;
}

}  // namespace

extern "C" unsigned la_version(unsigned version) {
  struct sigaction action{};
  action.sa_sigaction = answer_cpuid;
  action.sa_flags = SA_SIGINFO;
  if (sigaction(SIGSEGV, &action, nullptr) != 0 || !allow_cpuid(false)) _exit(99);
  return version;
}
