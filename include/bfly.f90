! bfly.h for Fortran 2018, name for name. Compile this file with your program, and link libbfly.
! bfly.h is the reference. What differs:
!   - Queues, plans and factors are small types that start out null. A null queue is the CPU.
!   - An argument that may be NULL in C is optional.
!   - The types' constructors stand in for bfly_strided() and its kin, and for BFLY_OPTIONS_INIT:
!     bfly_batch(c_loc(A), stride=n*n) describes an array A(n, n, count) that is a target.
!   - Device memory from bfly_malloc becomes an array argument through c_f_pointer.
! As in C, the systems that a tally names are counted from 0.
module bfly
  use, intrinsic :: iso_c_binding
  implicit none
  private :: fortran_string

  enum, bind(c)
    enumerator :: BFLY_MAX_N = 8192, BFLY_MAX_REFINEMENTS = 10
    enumerator :: BFLY_SUCCESS = 0, BFLY_CHECK_INFO = 1
    enumerator :: BFLY_ERROR_ARGUMENT = -1, BFLY_ERROR_LIMIT = -2, BFLY_ERROR_MEMORY = -3
    enumerator :: BFLY_ERROR_NO_DEVICE = -4, BFLY_ERROR_DEVICE = -5
    enumerator :: BFLY_SOLVED = 0, BFLY_ILL_CONDITIONED, BFLY_INACCURATE, BFLY_SINGULAR
    enumerator :: BFLY_NOT_FINITE, BFLY_UNCHECKED, BFLY_OUTCOMES, BFLY_TALLY_NAMES = 8
    enumerator :: BFLY_DEVICE_AUTO = -2, BFLY_DEVICE_CPU = -1
    enumerator :: BFLY_S = 0, BFLY_D, BFLY_C, BFLY_Z
    enumerator :: BFLY_COL_MAJOR = 0, BFLY_ROW_MAJOR
    enumerator :: BFLY_NO_TRANS = 0, BFLY_TRANS, BFLY_CONJ_TRANS
    enumerator :: BFLY_METHOD_AUTO = 0, BFLY_METHOD_RBT, BFLY_METHOD_PIVOT, BFLY_METHOD_NOPIV
    enumerator :: BFLY_ROUTE_RBT = 0, BFLY_ROUTE_NOPIV, BFLY_ROUTE_PARTIAL_PIVOTING
    enumerator :: BFLY_ROUTE_COMPLETE_PIVOTING, BFLY_ROUTE_CHOLESKY
    enumerator :: BFLY_LOWER = 0, BFLY_UPPER
    enumerator :: BFLY_GENERAL = 0, BFLY_POSITIVE_DEFINITE
    enumerator :: BFLY_TASK_SOLVE = 0, BFLY_TASK_INVERT, BFLY_TASK_FACTOR, BFLY_TASK_SOLVE_FACTORED
  end enum

  ! ---- Handles: each is passed as the pointer that it holds --------------------------------------

  type, bind(c) :: bfly_queue
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: bfly_plan
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: bfly_factors
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! ---- Structures --------------------------------------------------------------------------------

  type, bind(c) :: bfly_batch
    type(c_ptr) :: data = c_null_ptr
    type(c_ptr) :: pointers = c_null_ptr
    integer(c_int64_t) :: ld = 0
    integer(c_int64_t) :: stride ! no default, since 0 gives every system the same matrix
    integer(c_int) :: layout = BFLY_COL_MAJOR
  end type
  type(bfly_batch), parameter :: bfly_no_batch = bfly_batch(stride=0)

  type, bind(c) :: bfly_options
    integer(c_size_t) :: size = 56
    integer(c_int64_t) :: seed = 0
    type(c_ptr) :: sizes = c_null_ptr
    integer(c_int) :: method = BFLY_METHOD_AUTO
    integer(c_int) :: max_refinements = 2
    integer(c_int) :: skip_check = 0
    integer(c_int) :: caller_workspace = 0
    real(c_double) :: tolerance = 0
    integer(c_int) :: structure = BFLY_GENERAL
    integer(c_int) :: uplo = BFLY_LOWER
  end type

  type, bind(c) :: bfly_detail
    real(c_float) :: backward_error
    integer(c_int16_t) :: route
    integer(c_int16_t) :: refinements
  end type

  type, bind(c) :: bfly_tally
    integer(c_int64_t) :: count(0:BFLY_OUTCOMES - 1)
    integer(c_int64_t) :: first(BFLY_TALLY_NAMES, 0:BFLY_OUTCOMES - 1)
  end type

  type, bind(c) :: bfly_call
    integer(c_size_t) :: size = 184
    integer(c_int) :: task = BFLY_TASK_SOLVE
    integer(c_int) :: op = BFLY_NO_TRANS
    integer(c_int64_t) :: count = 0
    type(bfly_batch) :: A = bfly_no_batch, B = bfly_no_batch, X = bfly_no_batch
    type(bfly_factors) :: factors = bfly_factors()
    type(c_ptr) :: info = c_null_ptr
    type(c_ptr) :: details = c_null_ptr
    type(c_ptr) :: errors = c_null_ptr
    type(c_ptr) :: workspace = c_null_ptr
  end type

  ! ---- Queues and memory -------------------------------------------------------------------------

  interface
    integer(c_int) function bfly_device_count() bind(c)
      import
    end function

    integer(c_int) function bfly_queue_create(queue, device) bind(c)
      import
      type(bfly_queue), intent(inout) :: queue
      integer(c_int), value :: device
    end function

    integer(c_int) function bfly_queue_create_on_stream(queue, device, stream) bind(c)
      import
      type(bfly_queue), intent(inout) :: queue
      integer(c_int), value :: device
      type(c_ptr), value :: stream
    end function

    subroutine bfly_queue_destroy(queue) bind(c)
      import
      type(bfly_queue), value :: queue
    end subroutine

    integer(c_int) function bfly_queue_sync(queue) bind(c)
      import
      type(bfly_queue), value :: queue
    end function

    integer(c_int) function bfly_queue_device(queue) bind(c)
      import
      type(bfly_queue), value :: queue
    end function

    type(c_ptr) function bfly_queue_stream(queue) bind(c)
      import
      type(bfly_queue), value :: queue
    end function

    integer(c_int) function bfly_malloc(queue, memory, bytes) bind(c)
      import
      type(bfly_queue), value :: queue
      type(c_ptr), intent(out) :: memory
      integer(c_size_t), value :: bytes
    end function

    subroutine bfly_free(queue, memory) bind(c)
      import
      type(bfly_queue), value :: queue
      type(c_ptr), value :: memory
    end subroutine

    integer(c_int) function bfly_malloc_pinned(queue, memory, bytes) bind(c)
      import
      type(bfly_queue), value :: queue
      type(c_ptr), intent(out) :: memory
      integer(c_size_t), value :: bytes
    end function

    subroutine bfly_free_pinned(queue, memory) bind(c)
      import
      type(bfly_queue), value :: queue
      type(c_ptr), value :: memory
    end subroutine

    integer(c_int) function bfly_copy(queue, to, from, bytes) bind(c)
      import
      type(bfly_queue), value :: queue
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function bfly_copy_async(queue, to, to_pitch, from, from_pitch, run_bytes, &
        runs) bind(c)
      import
      type(bfly_queue), value :: queue
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: to_pitch, from_pitch, run_bytes, runs
    end function
  end interface

  ! ---- One call ----------------------------------------------------------------------------------

  interface
    integer(c_int) function bfly_sgesv_batched(queue, n, nrhs, A, B, X, info, count) bind(c)
      import
      type(bfly_queue), value :: queue
      integer(c_int), value :: n, nrhs
      real(c_float), intent(in) :: A(*), B(*)
      real(c_float), intent(out) :: X(*)
      integer(c_int), intent(out), optional :: info(*)
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function bfly_dgesv_batched(queue, n, nrhs, A, B, X, info, count) bind(c)
      import
      type(bfly_queue), value :: queue
      integer(c_int), value :: n, nrhs
      real(c_double), intent(in) :: A(*), B(*)
      real(c_double), intent(out) :: X(*)
      integer(c_int), intent(out), optional :: info(*)
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function bfly_cgesv_batched(queue, n, nrhs, A, B, X, info, count) bind(c)
      import
      type(bfly_queue), value :: queue
      integer(c_int), value :: n, nrhs
      complex(c_float_complex), intent(in) :: A(*), B(*)
      complex(c_float_complex), intent(out) :: X(*)
      integer(c_int), intent(out), optional :: info(*)
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function bfly_zgesv_batched(queue, n, nrhs, A, B, X, info, count) bind(c)
      import
      type(bfly_queue), value :: queue
      integer(c_int), value :: n, nrhs
      complex(c_double_complex), intent(in) :: A(*), B(*)
      complex(c_double_complex), intent(out) :: X(*)
      integer(c_int), intent(out), optional :: info(*)
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function bfly_sposv_batched(queue, uplo, n, nrhs, A, B, X, info, count) bind(c)
      import
      type(bfly_queue), value :: queue
      integer(c_int), value :: uplo, n, nrhs
      real(c_float), intent(in) :: A(*), B(*)
      real(c_float), intent(out) :: X(*)
      integer(c_int), intent(out), optional :: info(*)
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function bfly_dposv_batched(queue, uplo, n, nrhs, A, B, X, info, count) bind(c)
      import
      type(bfly_queue), value :: queue
      integer(c_int), value :: uplo, n, nrhs
      real(c_double), intent(in) :: A(*), B(*)
      real(c_double), intent(out) :: X(*)
      integer(c_int), intent(out), optional :: info(*)
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function bfly_cposv_batched(queue, uplo, n, nrhs, A, B, X, info, count) bind(c)
      import
      type(bfly_queue), value :: queue
      integer(c_int), value :: uplo, n, nrhs
      complex(c_float_complex), intent(in) :: A(*), B(*)
      complex(c_float_complex), intent(out) :: X(*)
      integer(c_int), intent(out), optional :: info(*)
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function bfly_zposv_batched(queue, uplo, n, nrhs, A, B, X, info, count) bind(c)
      import
      type(bfly_queue), value :: queue
      integer(c_int), value :: uplo, n, nrhs
      complex(c_double_complex), intent(in) :: A(*), B(*)
      complex(c_double_complex), intent(out) :: X(*)
      integer(c_int), intent(out), optional :: info(*)
      integer(c_int64_t), value :: count
    end function
  end interface

  ! ---- Plans -------------------------------------------------------------------------------------

  interface
    integer(c_int) function bfly_plan_create(plan, queue, type, n, nrhs, count, options) bind(c)
      import
      type(bfly_plan), intent(inout) :: plan
      type(bfly_queue), value :: queue
      integer(c_int), value :: type, n, nrhs
      integer(c_int64_t), value :: count
      type(bfly_options), intent(in), optional :: options
    end function

    subroutine bfly_plan_destroy(plan) bind(c)
      import
      type(bfly_plan), value :: plan
    end subroutine

    integer(c_size_t) function bfly_plan_workspace_size(plan) bind(c)
      import
      type(bfly_plan), value :: plan
    end function

    integer(c_size_t) function bfly_plan_record_size(plan) bind(c)
      import
      type(bfly_plan), value :: plan
    end function

    integer(c_int) function bfly_solve(plan, op, A, B, X, info, details, count, workspace) bind(c)
      import
      type(bfly_plan), value :: plan
      integer(c_int), value :: op
      type(bfly_batch), value :: A, B, X
      integer(c_int), intent(out) :: info(*)
      type(bfly_detail), intent(out), optional :: details(*)
      integer(c_int64_t), value :: count
      type(*), optional :: workspace(*)
    end function

    integer(c_int) function bfly_invert(plan, A, X, info, details, count, workspace) bind(c)
      import
      type(bfly_plan), value :: plan
      type(bfly_batch), value :: A, X
      integer(c_int), intent(out) :: info(*)
      type(bfly_detail), intent(out), optional :: details(*)
      integer(c_int64_t), value :: count
      type(*), optional :: workspace(*)
    end function

    integer(c_int) function bfly_run(plan, call) bind(c)
      import
      type(bfly_plan), value :: plan
      type(bfly_call), intent(in) :: call
    end function

    integer(c_int) function bfly_tally_info(queue, info, count, tally) bind(c)
      import
      type(bfly_queue), value :: queue
      integer(c_int), intent(in) :: info(*)
      integer(c_int64_t), value :: count
      type(bfly_tally), intent(out), optional :: tally
    end function
  end interface

  ! ---- Stored factors ----------------------------------------------------------------------------

  interface
    integer(c_int) function bfly_factors_wrap(factors, plan, count, records) bind(c)
      import
      type(bfly_factors), intent(inout) :: factors
      type(bfly_plan), value :: plan
      integer(c_int64_t), value :: count
      type(c_ptr), value :: records
    end function

    integer(c_int) function bfly_factors_create(factors, plan, count) bind(c)
      import
      type(bfly_factors), intent(inout) :: factors
      type(bfly_plan), value :: plan
      integer(c_int64_t), value :: count
    end function

    subroutine bfly_factors_destroy(factors) bind(c)
      import
      type(bfly_factors), value :: factors
    end subroutine

    integer(c_int) function bfly_factor(plan, A, factors, info, details, workspace) bind(c)
      import
      type(bfly_plan), value :: plan
      type(bfly_batch), value :: A
      type(bfly_factors), value :: factors
      integer(c_int), intent(out) :: info(*)
      type(bfly_detail), intent(out), optional :: details(*)
      type(*), optional :: workspace(*)
    end function

    integer(c_int) function bfly_solve_factored(plan, op, factors, A, B, X, info, details, count, &
        workspace) bind(c)
      import
      type(bfly_plan), value :: plan
      integer(c_int), value :: op
      type(bfly_factors), value :: factors
      type(bfly_batch), value :: A, B, X
      integer(c_int), intent(out) :: info(*)
      type(bfly_detail), intent(out), optional :: details(*)
      integer(c_int64_t), value :: count
      type(*), optional :: workspace(*)
    end function

    integer(c_int) function bfly_logdet(plan, factors, sign, log_abs) bind(c)
      import
      type(bfly_plan), value :: plan
      type(bfly_factors), value :: factors
      type(*) :: sign(*), log_abs(*)
    end function

    integer(c_int) function bfly_rcond(plan, factors, A, rcond, workspace) bind(c)
      import
      type(bfly_plan), value :: plan
      type(bfly_factors), value :: factors
      type(bfly_batch), value :: A
      type(*) :: rcond(*)
      type(*), optional :: workspace(*)
    end function
  end interface

contains

  ! ---- Text --------------------------------------------------------------------------------------

  function bfly_last_error() result(text)
    character(:), allocatable :: text
    interface
      type(c_ptr) function in_c() bind(c, name="bfly_last_error")
        import
      end function
    end interface
    text = fortran_string(in_c())
  end function

  function bfly_version() result(text)
    character(:), allocatable :: text
    interface
      type(c_ptr) function in_c() bind(c, name="bfly_version")
        import
      end function
    end interface
    text = fortran_string(in_c())
  end function

  function bfly_info_name(info) result(text)
    integer(c_int), value :: info
    character(:), allocatable :: text
    interface
      type(c_ptr) function in_c(info) bind(c, name="bfly_info_name")
        import
        integer(c_int), value :: info
      end function
    end interface
    text = fortran_string(in_c(info))
  end function

  function bfly_route_name(route) result(text)
    integer(c_int), value :: route
    character(:), allocatable :: text
    interface
      type(c_ptr) function in_c(route) bind(c, name="bfly_route_name")
        import
        integer(c_int), value :: route
      end function
    end interface
    text = fortran_string(in_c(route))
  end function

  function bfly_queue_name(queue) result(text)
    type(bfly_queue), value :: queue
    character(:), allocatable :: text
    interface
      type(c_ptr) function in_c(queue) bind(c, name="bfly_queue_name")
        import
        type(bfly_queue), value :: queue
      end function
    end interface
    text = fortran_string(in_c(queue))
  end function

  function fortran_string(address) result(text)
    type(c_ptr), value :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    interface
      integer(c_size_t) function strlen(address) bind(c)
        import
        type(c_ptr), value :: address
      end function
    end interface
    call c_f_pointer(address, letters, [strlen(address)])
    text = transfer(letters, repeat(" ", size(letters)))
  end function

end module
