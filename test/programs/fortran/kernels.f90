! Fortran target regions on the CPU device. Each case runs many times, small and large, for the
! device changes threads and teams as it learns what a kernel costs.
module checks
  implicit none
  integer :: failures = 0
contains
  subroutine check(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (condition) return
    !$omp critical
    if (failures < 10) print '(2a)', 'FAILED: ', what
    failures = failures + 1
    !$omp end critical
  end subroutine
end module

module cases
  use checks
  use omp_lib
  implicit none
contains
  subroutine plain_region()
    logical :: on_host
    integer :: device, seen, level
    do device = 0, omp_get_num_devices() - 1
      !$omp target device(device) map(from: on_host, seen, level)
      on_host = omp_is_initial_device()
      seen = omp_get_device_num()
      level = omp_get_level()
      !$omp end target
      call check(.not. on_host .and. seen == device, 'a region runs on its device')
      call check(level == 0, 'a region starts outside any parallel region')
    end do
  end subroutine

  subroutine loops(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:), b(:, :)
    integer :: i, j
    integer(8) :: k
    allocate (a(n), b(3, n), source=0)
    !$omp target data map(a, b)
    !$omp target teams distribute parallel do
    do i = 1, n
      a(i) = a(i) + i
    end do
    !$omp target teams distribute num_teams(7)
    do i = n, 1, -1
      a(i) = a(i) + i
    end do
    !$omp target parallel do num_threads(3)
    do k = 1, n
      a(k) = a(k) + int(k)
    end do
    !$omp target teams distribute parallel do collapse(2)
    do i = 1, n
      do j = 1, 3
        b(j, i) = b(j, i) + j
      end do
    end do
    !$omp target teams distribute
    do j = 1, 3
      !$omp parallel do
      do i = 1, n
        b(j, i) = b(j, i) + j
      end do
    end do
    !$omp end target data
    call check(all(a == [(3*i, i=1, n)]), 'loops run each iteration once')
    call check(all(b == spread([2, 4, 6], 2, n)), 'nested loops run each iteration once')
  end subroutine

  subroutine reductions(n)
    integer, intent(in) :: n
    integer(8) :: total, of_threads
    integer :: i, largest
    total = 0
    of_threads = 0
    largest = 0
    !$omp target teams distribute parallel do reduction(+: total) reduction(max: largest)
    do i = 1, n
      total = total + i
      largest = max(largest, i)
    end do
    !$omp target parallel do reduction(+: of_threads)
    do i = 1, n
      of_threads = of_threads + i
    end do
    call check(total == n*(n + 1_8)/2 .and. largest == n, 'a reduction over teams')
    call check(of_threads == total, 'a reduction over threads')
  end subroutine

  subroutine requested_shape()
    integer :: teams(5), threads(3)
    teams = 0
    threads = 0
    !$omp target teams num_teams(5) map(teams)
    teams(omp_get_team_num() + 1) = omp_get_num_teams()
    !$omp end target teams
    !$omp target parallel num_threads(3) map(threads)
    threads(omp_get_thread_num() + 1) = omp_get_num_threads()
    !$omp end target parallel
    call check(all(teams == 5), 'num_teams is granted')
    call check(all(threads == 3), 'num_threads is granted')
  end subroutine

  subroutine deferred_chain(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)
    integer :: i, link
    allocate (a(n), source=0)
    !$omp target enter data map(to: a)
    do link = 1, 4
      !$omp target nowait depend(inout: a)
      a(1) = a(1)*2
      !$omp end target
      !$omp target teams distribute parallel do nowait depend(inout: a)
      do i = 1, n
        a(i) = a(i) + 1
      end do
    end do
    !$omp taskwait
    !$omp target exit data map(from: a)
    call check(a(1) == 15 .and. all(a(2:) == 4), 'deferred regions run in order')
  end subroutine

  subroutine every_case(n)
    integer, intent(in) :: n
    call plain_region()
    call loops(n)
    call reductions(n)
    call requested_shape()
    call deferred_chain(n)
  end subroutine
end module

program kernels
  use cases
  implicit none
  integer :: round
  call check(omp_get_num_devices() > 0, 'there is a device')
  do round = 1, 30
    call every_case(merge(100003, round, mod(round, 10) == 1))
  end do
  !$omp parallel num_threads(2)
  call every_case(5)
  call every_case(100003)
  !$omp end parallel
  if (failures > 0) error stop 1
end program
