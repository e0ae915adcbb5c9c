#include "tasks.h"

#include <algorithm>
#include <string>

namespace {

// ---- Solvers -----------------------------------------------------------------------------------

// A job with its plan. Input 0 holds the matrices.
class Solver {
  public:
    explicit Solver(const Job &job, int64_t nrhs = 1)
        : job_(job),
          plan_(plan_for(job.place,
                         {job.inputs[0].type(), order(), static_cast<int>(nrhs), job.count(),
                          job.request.method, job.request.tolerance, job.request.triangle})) {}

    bfly_plan *plan() const { return plan_->handle.get(); }
    int order() const { return static_cast<int>(job_.inputs[0].rows()); }

    void *workspace() const {
        constexpr size_t alignment = 256;
        const size_t bytes = bfly_plan_workspace_size(plan());
        size_t room = bytes + alignment;
        void *start = job_.scratch(room);
        return start ? std::align(alignment, bytes, start, room) : plan_->queue->workspace();
    }

    Owned<bfly_factors> factors(void *records, int64_t count) const {
        return own(bfly_factors_wrap, plan(), count, records);
    }

    Owned<bfly_factors> factors(const View &records) const {
        if (static_cast<size_t>(records.rows()) != bfly_plan_record_size(plan()) ||
            records.count() != job_.inputs[0].count())
            throw std::invalid_argument("the factors are not those of these matrices");
        return factors(records.data<void>(), records.count());
    }

    // Output 0, as matrices.
    bfly_batch result(int64_t columns) const {
        const bfly_batch x = bfly_strided(job_.outputs[0], 0, order() * columns);
        return columns == 1 ? x : bfly_row_major(x);
    }

    void run(bfly_task task, bfly_factors *factors, bfly_batch b, bfly_batch x) const {
        bfly_call call = {};
        call.size = sizeof call;
        call.task = task;
        call.op = job_.request.op;
        call.count = job_.count();
        call.A = job_.inputs[0].batch();
        call.B = b;
        call.X = x;
        call.factors = factors;
        call.info = static_cast<int *>(job_.outputs[info_output]);
        call.errors = static_cast<float *>(job_.outputs[2]);
        call.details = static_cast<bfly_detail *>(job_.outputs[3]);
        call.workspace = workspace();
        check(bfly_run(plan(), &call));
    }

  private:
    const Job &job_;
    std::shared_ptr<Plan> plan_;
};

void solve(const Job &job) {
    const View &b = job.inputs[1], &records = job.inputs[2];
    const Solver solver(job, b.columns());
    const auto factors = records.data<void>() ? solver.factors(records) : nullptr;
    solver.run(factors ? BFLY_TASK_SOLVE_FACTORED : BFLY_TASK_SOLVE, factors.get(), b.batch(),
               solver.result(b.columns()));
}

void inv(const Job &job) {
    const Solver solver(job);
    solver.run(BFLY_TASK_INVERT, nullptr, bfly_no_batch(), solver.result(solver.order()));
}

void factor(const Job &job) {
    const Solver solver(job);
    solver.run(BFLY_TASK_FACTOR, solver.factors(job.outputs[0], job.count()).get(), bfly_no_batch(),
               bfly_no_batch());
}

void logdet(const Job &job) {
    const Solver solver(job);
    check(bfly_logdet(solver.plan(), solver.factors(job.inputs[1]).get(), job.outputs[0],
                      job.outputs[1]));
}

void rcond(const Job &job) {
    const Solver solver(job);
    check(bfly_rcond(solver.plan(), solver.factors(job.inputs[1]).get(), job.inputs[0].batch(),
                     job.outputs[0], solver.workspace()));
}

// The input is packed by rows, so its lower triangle is the upper one by columns. It is also the
// output, unless XLA has split the batch, which loses that.
void cholesky(const Job &job) {
    constexpr decltype(&bfly_spotrf_batched) potrf[] = {bfly_spotrf_batched, bfly_dpotrf_batched,
                                                        bfly_cpotrf_batched, bfly_zpotrf_batched};
    const auto queue = queue_for(job.place);
    const View &a = job.inputs[0];
    const int64_t n = a.rows();
    const size_t bytes = job.count() * n * n * a.element_bytes();
    if (job.outputs[0] != a.data<void>())
        check(bfly_copy_async(queue->handle(), job.outputs[0], bytes, a.data<void>(), bytes, bytes,
                              1));
    check(potrf[a.type()](queue->handle(), BFLY_UPPER, static_cast<int>(n),
                          bfly_strided(job.outputs[0], 0, n * n),
                          static_cast<int *>(job.outputs[info_output]), job.count()));
}

// Passes info on, so that a compiler cannot drop the test.
void require_solved(const Job &job) {
    if (job.place.capturing)
        throw std::runtime_error("strict=True waits for the device, so it cannot be captured");
    const auto queue = queue_for(job.place);
    const int *info = job.inputs[0].data<int>();
    if (const auto found = tally(queue->handle(), info, job.count())) {
        std::string message = "strict=True, but of " + std::to_string(job.count()) + " systems";
        for (int outcome = BFLY_SOLVED + 1; outcome < BFLY_OUTCOMES; outcome++)
            if (found->count[outcome] > 0)
                message +=
                    ", " + std::to_string(found->count[outcome]) + " " + bfly_info_name(outcome);
        throw Unsolved(message);
    }
    const size_t bytes = job.count() * sizeof *info;
    check(bfly_copy_async(queue->handle(), job.outputs[0], bytes, info, bytes, bytes, 1));
}

// ---- Utilities ---------------------------------------------------------------------------------

template <auto for_float, auto for_double, int... outputs> void trigonometry(const Job &job) {
    const auto queue = queue_for(job.place);
    const View &x = job.inputs[0];
    check(x.type() == BFLY_S ? for_float(queue->handle(), x.count(), x.data<float>(),
                                         static_cast<float *>(job.outputs[outputs])...)
                             : for_double(queue->handle(), x.count(), x.data<double>(),
                                          static_cast<double *>(job.outputs[outputs])...));
}

template <class T, class Function> void conj_mul_div_as(const Job &job, Function function) {
    const auto &[a, b, c] = job.inputs;
    check(function(queue_for(job.place)->handle(), a.count(), a.template data<T>(),
                   b.template data<T>(), c.template data<T>(),
                   static_cast<typename T::value_type>(job.request.delta),
                   static_cast<T *>(job.outputs[0])));
}

void conj_mul_div(const Job &job) {
    if (job.inputs[0].type() == BFLY_C)
        conj_mul_div_as<bfly_cfloat>(job, bfly_cconj_mul_div);
    else
        conj_mul_div_as<bfly_cdouble>(job, bfly_zconj_mul_div);
}

void hash_coords(const Job &job) {
    check(bfly_hash_coords(queue_for(job.place)->handle(), job.count(),
                           job.inputs[0].data<int32_t>(), static_cast<int64_t *>(job.outputs[0])));
}

// An item is a whole list, flattened: of coordinates, or of offsets.
void hash_offsets(const Job &job) {
    constexpr int64_t coord_width = 4, offset_width = 3;
    const auto queue = queue_for(job.place);
    const View &coords = job.inputs[0], &offsets = job.inputs[1];
    const int64_t rows = coords.rows() / coord_width, moves = offsets.rows() / offset_width;
    for (int64_t k = 0; k < job.count(); k++)
        check(bfly_hash_coords_offsets(queue->handle(), rows,
                                       coords.data<int32_t>() + k * coords.batch().stride, moves,
                                       offsets.data<int32_t>() + k * offsets.batch().stride,
                                       static_cast<int64_t *>(job.outputs[0]) + k * rows * moves));
}

// ---- Names -------------------------------------------------------------------------------------

constexpr Task tasks[] = {
    {"solve", {2, 2, 1}, solve},
    {"inv", {2}, inv},
    {"factor", {2}, factor},
    {"logdet", {2, 1}, logdet},
    {"rcond", {2, 1}, rcond},
    {"cholesky", {2}, cholesky},
    {"require_solved", {0}, require_solved},
    {"sin", {0}, trigonometry<bfly_ssin, bfly_dsin, 0>, true},
    {"cos", {0}, trigonometry<bfly_scos, bfly_dcos, 0>, true},
    {"sincos", {0}, trigonometry<bfly_ssincos, bfly_dsincos, 0, 1>, true},
    {"conj_mul_div", {0, 0, 0}, conj_mul_div},
    {"hash_coords", {1}, hash_coords},
    {"hash_offsets", {1, 1}, hash_offsets},
};

template <class T> struct Named {
    std::string_view name;
    T value;
};
constexpr Named<bfly_op> ops[] = {{"N", BFLY_NO_TRANS}, {"T", BFLY_TRANS}, {"C", BFLY_CONJ_TRANS}};
constexpr Named<bfly_method> methods[] = {{"auto", BFLY_METHOD_AUTO},
                                          {"rbt", BFLY_METHOD_RBT},
                                          {"pivot", BFLY_METHOD_PIVOT},
                                          {"nopiv", BFLY_METHOD_NOPIV}};
constexpr Named<Triangle> triangles[] = {
    {"both", Triangle::both}, {"lower", Triangle::lower}, {"upper", Triangle::upper}};

template <class T, size_t size> const T &find(const T (&table)[size], std::string_view name) {
    for (const T &entry : table)
        if (entry.name == name)
            return entry;
    throw std::invalid_argument("bfly has no task or option named " + std::string(name));
}

} // namespace

const Task &find_task(std::string_view name) {
    return find(tasks, name);
}

Request::Request(std::string_view task_name, std::string_view trans, std::string_view method_name,
                 double largest_error, double addend, std::string_view part)
    : task(find_task(task_name)), op(find(ops, trans).value),
      method(find(methods, method_name).value), tolerance(largest_error), delta(addend),
      triangle(find(triangles, part).value) {}

int64_t Job::count() const {
    return std::max({inputs[0].count(), inputs[1].count(), inputs[2].count()});
}

std::optional<bfly_tally> tally(bfly_queue *queue, const int *info, int64_t count) {
    bfly_tally result;
    if (check(bfly_tally_info(queue, info, count, &result)) == BFLY_SUCCESS)
        return std::nullopt;
    return result;
}

size_t record_size(int device, bfly_type type, int n, std::string_view triangle) {
    const PlanSpec spec = {type, n, 1, 1, BFLY_METHOD_AUTO, 0, find(triangles, triangle).value};
    return bfly_plan_record_size(plan_for({device}, spec)->handle.get());
}
