// Finds the few systems of a batch whose outcome is not BFLY_SOLVED.
#ifndef BFLY_PYTHON_SURVEY_H
#define BFLY_PYTHON_SURVEY_H

#include "queue.h"
#include "view.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

// The systems that failed or, if none did, those that are ill-conditioned.
struct Survey {
    static constexpr size_t most_named = 5;

    bool failed = false;
    int64_t count = 0;
    std::vector<std::pair<int64_t, int>> first; // position and outcome

    // Waits for info, which holds ints or bytes.
    Survey(Queue &queue, const View &info) {
        if (info.holds<int>())
            read(queue, info.data<int>(), info.count());
        else
            read(queue, info.data<uint8_t>(), info.count());
    }

  private:
    template <class T> void read(Queue &queue, const T *info, int64_t size) {
        constexpr int64_t chunk = Queue::buffer_bytes / sizeof(T);
        for (int64_t start = 0; start < size; start += chunk) {
            const int64_t length = std::min(chunk, size - start);
            scan(static_cast<const T *>(queue.fetch(info + start, length * sizeof(T))), length,
                 start);
        }
    }

    template <class T> void scan(const T *outcomes, int64_t size, int64_t position) {
        constexpr int64_t block = 512;
        static constexpr T solved[block] = {};
        for (int64_t start = 0; start < size; start += block) {
            const int64_t length = std::min(block, size - start);
            if (std::memcmp(outcomes + start, solved, length * sizeof(T)) != 0)
                for (int64_t i = start; i < start + length; i++)
                    add(position + i, outcomes[i]);
        }
    }

    void add(int64_t position, int outcome) {
        if (outcome == BFLY_SOLVED || (failed && outcome == BFLY_ILL_CONDITIONED))
            return;
        if (!failed && outcome != BFLY_ILL_CONDITIONED) {
            failed = true;
            count = 0;
            first.clear();
        }
        count++;
        if (first.size() < most_named)
            first.emplace_back(position, outcome);
    }
};

#endif
