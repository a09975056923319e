/* Protocol. `lock` covers the table and every MPI call. Tasks add requests, and one thread tests
 * them. That thread is no OpenMP thread, so messages make progress also in a team of one. */
#include "messages.h"

#include <err.h>
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

enum { MOST_PENDING = 64, PAUSE_US = 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static pthread_t tester;
static MPI_Request requests[MOST_PENDING];
static omp_event_handle_t events[MOST_PENDING];
static int pending;
static bool ending;

static void *test_requests(void *unused) {
  pthread_mutex_lock(&lock);
  while (!ending) {
    if (!pending) {
      pthread_cond_wait(&has_work, &lock);
      continue;
    }
    int index, done;
    MPI_Testany(pending, requests, &index, &done, MPI_STATUS_IGNORE);
    omp_event_handle_t event = events[done ? index : 0];
    if (done) {
      pending--;
      requests[index] = requests[pending];
      events[index] = events[pending];
    }
    pthread_mutex_unlock(&lock);
    if (done)
      omp_fulfill_event(event);
    else
      usleep(PAUSE_US); /* the rank may have only one core */
    pthread_mutex_lock(&lock);
  }
  pthread_mutex_unlock(&lock);
  return unused;
}

void messages_begin(int *rank, int *ranks) {
  int level;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
  if (level < MPI_THREAD_SERIALIZED)
    errx(1, "this MPI cannot be called from more than one thread");
  MPI_Comm_rank(MPI_COMM_WORLD, rank);
  MPI_Comm_size(MPI_COMM_WORLD, ranks);
  if (pthread_create(&tester, NULL, test_requests, NULL) != 0)
    errx(1, "cannot start a thread");
}

void messages_end(void) {
  pthread_mutex_lock(&lock);
  ending = true;
  pthread_cond_signal(&has_work);
  pthread_mutex_unlock(&lock);
  pthread_join(tester, NULL);
}

static MPI_Request *add_request(omp_event_handle_t event) {
  if (pending == MOST_PENDING)
    errx(1, "more than %d messages are pending", MOST_PENDING);
  pthread_cond_signal(&has_work);
  events[pending] = event;
  return &requests[pending++];
}

void message_send(const double *values, int count, int to, int tag, omp_event_handle_t event) {
  pthread_mutex_lock(&lock);
  MPI_Isend(values, count, MPI_DOUBLE, to, tag, MPI_COMM_WORLD, add_request(event));
  pthread_mutex_unlock(&lock);
}

void message_receive(double *values, int count, int from, int tag, omp_event_handle_t event) {
  pthread_mutex_lock(&lock);
  MPI_Irecv(values, count, MPI_DOUBLE, from, tag, MPI_COMM_WORLD, add_request(event));
  pthread_mutex_unlock(&lock);
}
