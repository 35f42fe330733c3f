/* The AUV: a 400 s survey, and one bare RK4 step of its equations. Outputs: the 13 states. */
enum { INPUTS = 4, OUTPUTS = 13, SECONDS = 400 };
static double out[OUTPUTS];

static void bare_start(void) {}

static inline void slope(const double *s, const double *in, double *ds) {
    const double sf = sin(s[3]), cf = cos(s[3]), st = sin(s[4]), ct = cos(s[4]), sp = sin(s[5]), cp = cos(s[5]);
    const double u = s[6], v = s[7], w = s[8], p = s[9], q = s[10], r = s[11], ballast = 9.81 * s[12];
    const double right = v * cf - w * sf, below = v * sf + w * cf, ahead = u * ct + below * st;
    ds[0] = ahead * cp - right * sp;
    ds[1] = ahead * sp + right * cp;
    ds[2] = below * ct - u * st;
    ds[5] = (q * sf + r * cf) / ct;
    ds[3] = p + ds[5] * st;
    ds[4] = q * cf - r * sf;
    ds[6] = 0.01768 * u - 0.6 * fabs(u) * u + 2.974e-7 * fabs(in[0]) * in[0] - ballast * st;
    ds[7] = -0.4 * v + ballast * ct * sf;
    ds[8] = -0.4 * w + ballast * ct * cf;
    ds[9] = -0.4 * p - ct * sf;
    ds[10] = -0.4 * q - 4.1 * fabs(q) * q - 0.19 * st + 0.22 * u * u * in[2];
    ds[11] = -1.51 * r - 1.3 * fabs(r) * r + 0.21 * u * u * in[1];
    ds[12] = in[3] - s[12] / 2;
}

static void bare_step(const double *in, double dt) {
    double k[4][OUTPUTS], s[OUTPUTS];
    slope(out, in, k[0]);
    for (int j = 1; j < 4; j++) {
        for (int i = 0; i < OUTPUTS; i++) s[i] = out[i] + (j < 3 ? dt / 2 : dt) * k[j - 1][i];
        slope(s, in, k[j]);
    }
    for (int i = 0; i < OUTPUTS; i++) out[i] += dt / 6 * (k[0][i] + 2 * k[1][i] + 2 * k[2][i] + k[3][i]);
    now += dt;
}

static double within(double value, double limit) { return value < -limit ? -limit : value > limit ? limit : value; }

/* Lanes of 40 s in opposite directions, alternately at 3 and 5 m. */
static void control(double t, unsigned *seed, double *u) {
    const int lane = (int)(t / 40) % 2;
    u[0] = 2500;
    u[1] = within(lane * 3.14159 - out[5], 0.5) + 0.01 * noise(seed);
    u[2] = within(0.2 * (out[2] - 3 - 2 * lane) - out[4] - 2 * out[10], 0.3) + 0.01 * noise(seed);
    u[3] = lane ? 0.0005 : 0;
}

/* Where it ends. */
static void observe(double t, double *figures) { (void)t, figures[0] = out[0], figures[1] = out[2]; }
