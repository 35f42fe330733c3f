/* The rudder: 100 s of zigzag, and a bare step of its scheme. Outputs: angle and rate. */
enum { INPUTS = 1, OUTPUTS = 2, SECONDS = 100 };
static double out[OUTPUTS];

static void bare_start(void) {}

static void bare_step(const double *u, double dt) {
    const double size = fabs(*u), useful = size <= 7 ? 0 : size < 12 ? 12 : size > 100 ? 100 : size;
    out[1] += dt * (0.2 * copysign(useful, *u) - 4 * out[1]);
    out[0] += dt * out[1];
    now += dt;
}

static void control(double t, unsigned *seed, double *u) {
    *u = 20 * (((int)(t * 0.1) % 2 ? -15 : 15) - out[0]) + noise(seed);
}

/* Where it ends. */
static void observe(double t, double *figures) { (void)t, figures[0] = out[0], figures[1] = out[1]; }
