// OnDevice on a model of two cards, since few machines have them. As in CUDA 12 and later,
// cudaSetDevice makes the card's primary context, and the runtime remembers the card.
#include <cstring>

#include "cuda/device.cuh"
#include "harness.h"

using bfly::cuda::current_device;
using bfly::cuda::OnDevice;

namespace {

struct Context {
    int device;
    bool made;
};

struct Machine {
    Context primary[2] = {{0, false}, {1, false}};
    Context *current = nullptr;
    int last_set = 0;
} machine;

int get_context(void **context) {
    *context = machine.current;
    return 0;
}

int set_context(void *context) {
    machine.current = static_cast<Context *>(context);
    return 0;
}

void visit(int device) {
    const OnDevice outer(device);
    { const OnDevice inner(device); }
    CHECK(machine.current && machine.current->device == device, "card %d is not current", device);
}

void thread_without_a_context() {
    machine = {};
    for (int call = 0; call < 2; call++) {
        visit(1);
        CHECK(!machine.primary[0].made, "call %d made a context on card 0", call);
        CHECK(!machine.current && current_device() == 0, "call %d changed the device", call);
    }
    visit(0);
    CHECK(current_device() == 0, "the device changed");
}

void thread_with_a_context_of_its_own() {
    for (int device = 0; device < 2; device++) {
        Context own = {device, true};
        machine = {};
        machine.current = &own;
        visit(0);
        visit(1);
        CHECK(machine.current == &own && current_device() == device, "the context changed");
        CHECK(!machine.primary[device].made, "card %d got a second context", device);
    }
    machine = {};
}

} // namespace

cudaError_t cudaGetDevice(int *device) {
    *device = machine.current ? machine.current->device : machine.last_set;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    machine.last_set = device;
    machine.current = &machine.primary[device];
    machine.current->made = true;
    return cudaSuccess;
}

cudaError_t cudaGetLastError() {
    return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **address, unsigned,
                                             unsigned long long, void *) {
    if (std::strcmp(name, "cuCtxGetCurrent") == 0)
        *address = reinterpret_cast<void *>(get_context);
    if (std::strcmp(name, "cuCtxSetCurrent") == 0)
        *address = reinterpret_cast<void *>(set_context);
    return cudaSuccess;
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        {"thread_without_a_context", thread_without_a_context, nullptr},
        {"thread_with_a_context_of_its_own", thread_with_a_context_of_its_own, nullptr},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
