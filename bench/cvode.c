/* Times CVODE (BDF, dense or banded, with the exact Jacobian) on one stiff problem, and prints the
 * nanoseconds and the final state.
 *
 *   cvode PROBLEM RELATIVE_TOLERANCE STOP_TIME ABSOLUTE_TOLERANCE */
#include <cvode/cvode.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sunlinsol/sunlinsol_band.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <time.h>

/* Each problem writes its rates to r, or else its Jacobian to J. */
#define PROBLEM(name) static void name(const double *y, double *r, SUNMatrix J)
#define D(row, column) SM_ELEMENT_D(J, row, column)

PROBLEM(robertson) {
    if (r) {
        const double slow = 0.04 * y[0], fast = 3e7 * y[1] * y[1], back = 1e4 * y[1] * y[2];
        r[0] = back - slow, r[1] = slow - fast - back, r[2] = fast;
        return;
    }
    D(0, 0) = -0.04, D(0, 1) = 1e4 * y[2], D(0, 2) = 1e4 * y[1];
    D(1, 0) = 0.04, D(1, 1) = -6e7 * y[1] - 1e4 * y[2], D(1, 2) = -1e4 * y[1];
    D(2, 1) = 6e7 * y[1];
}

PROBLEM(motor) {
    if (r) r[0] = (12 - y[0] - 0.05 * y[1]) * 1e6, r[1] = (0.05 * y[0] - 1e-4 * y[1]) * 1e3;
    else D(0, 0) = -1e6, D(0, 1) = -5e4, D(1, 0) = 50, D(1, 1) = -0.1;
}

PROBLEM(van_der_pol) {
    if (r) r[0] = y[1], r[1] = 1e6 * ((1 - y[0] * y[0]) * y[1] - y[0]);
    else D(0, 1) = 1, D(1, 0) = -1e6 * (2 * y[0] * y[1] + 1), D(1, 1) = 1e6 * (1 - y[0] * y[0]);
}

PROBLEM(hires) {
    if (r) {
        const double bound = 280 * y[5] * y[7];
        r[0] = -1.71 * y[0] + 0.43 * y[1] + 8.32 * y[2] + 0.0007;
        r[1] = 1.71 * y[0] - 8.75 * y[1];
        r[2] = -10.03 * y[2] + 0.43 * y[3] + 0.035 * y[4];
        r[3] = 8.32 * y[1] + 1.71 * y[2] - 1.12 * y[3];
        r[4] = -1.745 * y[4] + 0.43 * y[5] + 0.43 * y[6];
        r[5] = -bound + 0.69 * y[3] + 1.71 * y[4] - 0.43 * y[5] + 0.69 * y[6];
        r[6] = bound - 1.81 * y[6], r[7] = -r[6];
        return;
    }
    D(0, 0) = -1.71, D(0, 1) = 0.43, D(0, 2) = 8.32;
    D(1, 0) = 1.71, D(1, 1) = -8.75;
    D(2, 2) = -10.03, D(2, 3) = 0.43, D(2, 4) = 0.035;
    D(3, 1) = 8.32, D(3, 2) = 1.71, D(3, 3) = -1.12;
    D(4, 4) = -1.745, D(4, 5) = 0.43, D(4, 6) = 0.43;
    D(5, 3) = 0.69, D(5, 4) = 1.71, D(5, 5) = -0.43 - 280 * y[7], D(5, 6) = 0.69, D(5, 7) = -280 * y[5];
    D(6, 5) = 280 * y[7], D(6, 6) = -1.81, D(6, 7) = 280 * y[5];
    D(7, 5) = -280 * y[7], D(7, 6) = 1.81, D(7, 7) = -280 * y[5];
}

PROBLEM(oregonator) {
    if (r) {
        r[0] = 77.27 * (y[1] + y[0] * (1 - 8.375e-6 * y[0] - y[1]));
        r[1] = (y[2] - (1 + y[0]) * y[1]) * (1 / 77.27), r[2] = 0.161 * (y[0] - y[2]);
        return;
    }
    D(0, 0) = 77.27 * (1 - 2 * 8.375e-6 * y[0] - y[1]), D(0, 1) = 77.27 * (1 - y[0]);
    D(1, 0) = -y[1] / 77.27, D(1, 1) = -(1 + y[0]) / 77.27, D(1, 2) = 1 / 77.27;
    D(2, 0) = 0.161, D(2, 2) = -0.161;
}

enum { SLICES = 1000 };

PROBLEM(rod) {
    const double exchange = 1e-4 * (SLICES + 1) * (SLICES + 1);
    for (int i = 0; i < SLICES; i++) {
        if (r) r[i] = exchange * ((i ? y[i - 1] : 100) - 2 * y[i] + (i + 1 < SLICES ? y[i + 1] : 0));
        else SM_ELEMENT_B(J, i, i) = -2 * exchange;
        if (!r && i) SM_ELEMENT_B(J, i, i - 1) = SM_ELEMENT_B(J, i - 1, i) = exchange;
    }
}

static const struct Problem {
    const char *name;
    void (*equations)(const double *, double *, SUNMatrix);
    int states;
    double start[SLICES];
} PROBLEMS[] = {
    {"robertson", robertson, 3, {1}},
    {"motor", motor, 2, {0}},
    {"van-der-pol", van_der_pol, 2, {2}},
    {"hires", hires, 8, {1, [7] = 0.0057}},
    {"oregonator", oregonator, 3, {1, 2, 3}},
    {"rod", rod, SLICES, {0}},
    {NULL},
}, *problem = PROBLEMS;

static int rates(double t, N_Vector y, N_Vector r, void *data) {
    return problem->equations(NV_DATA_S(y), NV_DATA_S(r), NULL), 0;
}

static int jacobian(double t, N_Vector y, N_Vector r, SUNMatrix J, void *data, N_Vector a, N_Vector b, N_Vector c) {
    return problem->equations(NV_DATA_S(y), NULL, J), 0;
}

static double nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int argc, char **argv) {
    while (argc == 5 && problem->name && strcmp(problem->name, argv[1])) problem++;
    if (argc != 5 || !problem->name) return 2;
    const int n = problem->states;
    SUNContext context;
    SUNContext_Create(0, &context);
    N_Vector y = N_VNew_Serial(n, context);
    N_VConst(0, y);
    SUNMatrix matrix = n == SLICES ? SUNBandMatrix(n, 1, 1, context) : SUNDenseMatrix(n, n, context);
    void *solver = CVodeCreate(CV_BDF, context);
    CVodeInit(solver, rates, 0, y);
    CVodeSStolerances(solver, atof(argv[2]), atof(argv[4]));
    CVodeSetLinearSolver(solver, (n == SLICES ? SUNLinSol_Band : SUNLinSol_Dense)(y, matrix, context), matrix);
    CVodeSetJacFn(solver, jacobian);
    CVodeSetMaxNumSteps(solver, 1000000);

    double best = INFINITY, reached;
    for (const double began = nanoseconds(); nanoseconds() - began < 2e7;) {
        memcpy(NV_DATA_S(y), problem->start, n * sizeof(double));
        CVodeReInit(solver, 0, y);
        const double now = nanoseconds();
        if (CVode(solver, atof(argv[3]), y, &reached, CV_NORMAL) < 0) return 1;
        best = fmin(best, nanoseconds() - now);
    }
    printf("%.0f", best);
    for (int i = 0; i < n; i++) printf(" %.17g", NV_Ith_S(y, i));
    return puts("") < 0;
}
