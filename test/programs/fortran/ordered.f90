! Ordered loops, in a program of their own because they put every parallel loop of their image on
! one thread.
program ordered
  implicit none
  integer :: i, last, misplaced
  misplaced = 0
  last = 0
  !$omp target parallel do ordered num_threads(3) map(last, misplaced)
  do i = 1, 100
    !$omp ordered
    if (last /= i - 1) misplaced = misplaced + 1
    last = i
    !$omp end ordered
  end do
  if (last /= 100 .or. misplaced /= 0) error stop 'the iterations ran out of order'
end program
