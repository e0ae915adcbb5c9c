// The one device, and its contexts, streams and events.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string>

using emulator::card;

// Objects, so that one that is never destroyed shows as a leak.
struct CUstream_st {};
struct CUevent_st {};

namespace {

const char *card_name() {
    const char *name = std::getenv("BFLY_EMULATED_CARD");
    return name && *name ? name : bfly_cards[0].name;
}

std::string unknown_card() {
    std::string message = "BFLY_EMULATED_CARD is \"" + std::string(card_name()) + "\", not one of";
    for (const bfly_card &known : bfly_cards)
        message += (&known == bfly_cards ? " " : ", ") + std::string(known.name);
    return message;
}

// Says so itself if there is none, since BFLY_DEVICE_AUTO passes over an unusable card in silence.
const bfly_card *find_card() {
    const bfly_card *found = bfly_card_named(card_name());
    if (!found)
        std::fprintf(stderr, "emulator: %s\n", unknown_card().c_str());
    return found;
}

cudaError_t check(int device) {
    return device != 0 ? cudaErrorInvalidDevice
           : card()    ? cudaSuccess
                       : cudaErrorInitializationError;
}

char primary_context;
thread_local void *current_context;

int get_context(void **context) {
    *context = current_context;
    return 0;
}

int set_context(void *context) {
    current_context = context;
    return 0;
}

} // namespace

const bfly_card *emulator::card() {
    static const bfly_card *const named = find_card();
    return named;
}

const char *cudaGetErrorString(cudaError_t error) {
    static const std::string unknown = unknown_card();
    switch (error) {
    case cudaSuccess:
        return "no error";
    case cudaErrorInitializationError:
        return unknown.c_str();
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorInvalidConfiguration:
        return "no card takes a grid or a thread block of that shape";
    case cudaErrorLaunchOutOfResources:
        return "too much shared memory for this kernel on this card";
    case cudaErrorLaunchFailure:
        return "a thread trapped";
    case cudaErrorNoDevice:
        return "CUDA_VISIBLE_DEVICES hides the emulated card";
    case cudaErrorInvalidDevice:
        return "invalid device ordinal";
    default:
        return "invalid argument";
    }
}

// A card of unknown name is counted, and fails when it is used. Tests would skip an absent one.
cudaError_t cudaGetDeviceCount(int *count) {
    const char *visible = std::getenv("CUDA_VISIBLE_DEVICES");
    *count = !visible || *visible == '0';
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDevice(int *device) {
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    if (check(device) == cudaSuccess)
        current_context = &primary_context;
    return check(device);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    std::snprintf(properties->name, sizeof properties->name, "emulated %s", card_name());
    cudaDeviceGetAttribute(&properties->major, cudaDevAttrComputeCapabilityMajor, device);
    return cudaDeviceGetAttribute(&properties->minor, cudaDevAttrComputeCapabilityMinor, device);
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr which, int device) {
    if (check(device) != cudaSuccess)
        return check(device);
    const int in_order[] = {card()->architecture / 10, card()->architecture % 10,
                            card()->shared_bytes, emulator::sm_count, card()->fp64_ratio};
    *value = in_order[which];
    return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned,
                                             unsigned long long,
                                             cudaDriverEntryPointQueryResult *) {
    *function = std::strcmp(name, "cuCtxGetCurrent") == 0   ? reinterpret_cast<void *>(get_context)
                : std::strcmp(name, "cuCtxSetCurrent") == 0 ? reinterpret_cast<void *>(set_context)
                                                            : nullptr;
    return *function ? cudaSuccess : cudaErrorSymbolNotFound;
}

// ---- Streams and events ------------------------------------------------------------------------

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    *stream = new CUstream_st;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned, int) {
    return cudaStreamCreate(stream);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t, int *priority) {
    *priority = 0;
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus *status) {
    *status = cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t) {
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t event, unsigned) {
    return event ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    *event = new CUevent_st;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
    return event ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}
