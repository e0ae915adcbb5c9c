! Heat in a batch of rods, each with a conductivity of its own and both ends held at zero: in one
! call, with a plan, and with stored factors. Every answer is compared with its closed form.
!
!     rods [cpu|gpu]
program rods
  use, intrinsic :: iso_fortran_env, only: error_unit
  use bfly
  implicit none

  integer, parameter :: dp = c_double, n = 12, steps = 20, exit_no_gpu = 77
  integer(c_int64_t), parameter :: count = 500
  real(dp), parameter :: pi = acos(-1.0_dp)

  ! A step of backward Euler solves A u' = u. The first mode keeps its shape, and decays.
  real(dp), target :: A(n, n, count), mode(n, count), u(n, count)
  real(dp) :: decay(n, count)
  type(bfly_queue) :: queue
  type(bfly_plan) :: plan
  type(c_ptr) :: queue_A, queue_u, queue_info
  type(bfly_batch) :: matrices, temperatures
  integer(c_int), pointer :: info(:)

  call open_queue()
  call build_rods()
  print "(a, a, a, a)", "bfly ", bfly_version(), " on ", bfly_queue_name(queue)

  ! One call takes host arrays on any queue.
  call check(bfly_dgesv_batched(queue, n, 1, A, mode, u, count=count))
  call compare("one call", mode*decay)

  ! A plan works in the queue's memory. On the CPU, c_loc(A) and a plain array of info would do.
  call check(bfly_malloc(queue, queue_A, c_sizeof(A)))
  call check(bfly_malloc(queue, queue_u, c_sizeof(u)))
  call check(bfly_malloc(queue, queue_info, count*c_sizeof(0_c_int)))
  call c_f_pointer(queue_info, info, [count])
  matrices = bfly_batch(queue_A, stride=n*n)
  temperatures = bfly_batch(queue_u, stride=n)
  call check(bfly_plan_create(plan, queue, BFLY_D, n, 1, count, &
                              bfly_options(method=BFLY_METHOD_NOPIV, tolerance=1e-12_dp)))
  call step_with_factors()
  call flag_a_broken_rod()

  call bfly_plan_destroy(plan)
  call bfly_free(queue, queue_info)
  call bfly_free(queue, queue_u)
  call bfly_free(queue, queue_A)
  call bfly_queue_destroy(queue)

contains

  subroutine open_queue()
    character(8) :: word
    call get_command_argument(1, word)
    select case (word)
    case ("")
      call check(bfly_queue_create(queue, BFLY_DEVICE_AUTO))
    case ("cpu")
      call check(bfly_queue_create(queue, BFLY_DEVICE_CPU))
    case ("gpu")
      if (bfly_device_count() == 0) stop exit_no_gpu
      call check(bfly_queue_create(queue, 0))
    case default
      call fail("usage: rods [cpu|gpu]")
    end select
  end subroutine

  subroutine build_rods()
    real(dp) :: conductivity
    integer :: i, k
    A = 0
    do k = 1, int(count)
      conductivity = 0.01_dp*k
      do i = 1, n
        A(i, max(i - 1, 1):min(i + 1, n), k) = -conductivity
        A(i, i, k) = 1 + 2*conductivity
        mode(i, k) = sin(pi*i/(n + 1))
      end do
      decay(:, k) = 1/(1 + 4*conductivity*sin(pi/(2*(n + 1)))**2)
    end do
  end subroutine

  subroutine step_with_factors()
    type(bfly_factors) :: factors
    integer :: step
    call check(bfly_copy(queue, queue_A, c_loc(A), c_sizeof(A)))
    call check(bfly_copy(queue, queue_u, c_loc(mode), c_sizeof(mode)))
    call check(bfly_factors_create(factors, plan, count))
    call check(bfly_factor(plan, matrices, factors, info))
    do step = 1, steps
      call check(bfly_solve_factored(plan, BFLY_NO_TRANS, factors, matrices, temperatures, &
                                     temperatures, info, count=count))
      call check(bfly_tally_info(queue, info, count))
    end do
    call check(bfly_copy(queue, c_loc(u), queue_u, c_sizeof(u)))
    call bfly_factors_destroy(factors)
    call compare("stored factors", mode*decay**steps)
  end subroutine

  subroutine flag_a_broken_rod()
    integer, parameter :: broken = 7
    type(bfly_tally) :: tally
    A(1, :, broken) = 0
    call check(bfly_copy(queue, queue_A, c_loc(A), c_sizeof(A)))
    call check(bfly_solve(plan, BFLY_NO_TRANS, matrices, temperatures, temperatures, info, &
                          count=count))
    if (bfly_tally_info(queue, info, count, tally) < 0) call fail(bfly_last_error())
    associate (first => tally%first(1, BFLY_SINGULAR) + 1)
      print "(a, i0, a, a)", "a plan: rod ", first, " is ", bfly_info_name(BFLY_SINGULAR)
      if (first /= broken .or. tally%count(BFLY_SOLVED) /= count - 1) call fail("wrong outcomes")
    end associate
  end subroutine

  subroutine compare(way, expected)
    character(*), intent(in) :: way
    real(dp), intent(in) :: expected(:, :)
    print "(a, a, es8.1)", way, ": largest relative error", maxval(abs(u/expected - 1))
    if (.not. all(abs(u/expected - 1) < 1e-12_dp)) call fail("wrong temperatures")
  end subroutine

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status < 0) call fail(bfly_last_error())
    if (status == BFLY_CHECK_INFO) call fail("a rod was not solved")
  end subroutine

  subroutine fail(message)
    character(*), intent(in) :: message
    write (error_unit, "(a)") message
    stop 1
  end subroutine

end program
