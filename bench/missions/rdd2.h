/* The RDD2: a 20 s flight, and one bare RK4 step of its equations.
 * Outputs: position, velocity, roll-pitch-yaw, gyroscope, accelerometer, time. */
enum { INPUTS = 4, OUTPUTS = 16, SECONDS = 20 };
static double x[17], out[OUTPUTS];

static void bare_start(void) { memset(x, 0, sizeof x), x[2] = 0.12, x[6] = 1; }

static inline void slope(const double *s, const double *u, double *ds, double *accel) {
    const double *v = s + 3, *w = s + 10, a = s[6], b = s[7], c = s[8], d = s[9];
    const double R[3][3] = {{a*a + b*b - c*c - d*d, 2*(b*c - a*d), 2*(b*d + a*c)},
                            {2*(b*c + a*d), a*a - b*b + c*c - d*d, 2*(c*d - a*b)},
                            {2*(b*d - a*c), 2*(c*d + a*b), a*a - b*b - c*c + d*d}};
    const double arm = 0.17677669529663687, Jx = 0.02166666666666667, Jz = 0.04;
    double T[4];
    for (int i = 0; i < 4; i++) {
        double e = 1100 * u[i] - s[13 + i];
        ds[13 + i] = e * (60 + 20 * e / sqrt(e * e + 1));
        T[i] = 8.54858e-6 * s[13 + i] * s[13 + i];
    }
    double q = 0.6125 * sqrt(v[0]*v[0] + v[1]*v[1] + v[2]*v[2] + 1e-12);
    double F[3] = {-(q*0.06 + 0.12) * v[0], -(q*0.08 + 0.12) * v[1], T[0] + T[1] + T[2] + T[3] - (q*0.12 + 0.18) * v[2]};
    double M[3] = {arm * (-T[0] - T[1] + T[2] + T[3]) - 0.02 * w[0], arm * (-T[0] + T[1] + T[2] - T[3]) - 0.02 * w[1],
                   0.016 * (-T[0] + T[1] - T[2] + T[3]) - 0.01 * w[2]};
    for (int i = 0; i < 4; i++) {
        const double r[3] = {i & 1 ? -0.17 : 0.17, i & 2 ? -0.17 : 0.17, -0.1};
        double h = s[2] + R[2][0]*r[0] + R[2][1]*r[1] + R[2][2]*r[2], foot[3], f[3];
        if (h >= 0) continue;
        const double vb[3] = {v[0] + w[1]*r[2] - w[2]*r[1], v[1] + w[2]*r[0] - w[0]*r[2], v[2] + w[0]*r[1] - w[1]*r[0]};
        for (int k = 0; k < 3; k++) foot[k] = R[k][0]*vb[0] + R[k][1]*vb[1] + R[k][2]*vb[2];
        double push = -3000 * h - 150 * foot[2];
        for (int k = 0; k < 3; k++) F[k] += f[k] = -25 * (R[0][k]*foot[0] + R[1][k]*foot[1]) + R[2][k] * (push > 0 ? push : 0);
        for (int k = 0; k < 3; k++) M[k] += r[(k+1) % 3] * f[(k+2) % 3] - r[(k+2) % 3] * f[(k+1) % 3];
    }
    for (int k = 0; k < 3; k++) {
        accel[k] = F[k] / 2.0;
        ds[k] = R[k][0]*v[0] + R[k][1]*v[1] + R[k][2]*v[2];
        ds[3 + k] = accel[k] - 9.80665 * R[2][k] - w[(k+1) % 3] * v[(k+2) % 3] + w[(k+2) % 3] * v[(k+1) % 3];
    }
    double drift = a*a + b*b + c*c + d*d - 1;
    ds[6] = 0.5 * (-b*w[0] - c*w[1] - d*w[2]) - drift * a;
    ds[7] = 0.5 * (a*w[0] - d*w[1] + c*w[2]) - drift * b;
    ds[8] = 0.5 * (d*w[0] + a*w[1] - b*w[2]) - drift * c;
    ds[9] = 0.5 * (-c*w[0] + b*w[1] + a*w[2]) - drift * d;
    ds[10] = (M[0] - (Jz - Jx) * w[1] * w[2]) * (1 / Jx);
    ds[11] = (M[1] - (Jx - Jz) * w[2] * w[0]) * (1 / Jx);
    ds[12] = M[2] * (1 / Jz);
}

static void bare_step(const double *u, double dt) {
    double k[4][17], s[17];
    slope(x, u, k[0], out + 12);
    for (int j = 1; j < 4; j++) {
        for (int i = 0; i < 17; i++) s[i] = x[i] + (j < 3 ? dt / 2 : dt) * k[j - 1][i];
        slope(s, u, k[j], out + 12);
    }
    for (int i = 0; i < 17; i++) x[i] += dt / 6 * (k[0][i] + 2 * k[1][i] + 2 * k[2][i] + k[3][i]);
    slope(x, u, k[0], out + 12);
    const double a = x[6], b = x[7], c = x[8], d = x[9];
    for (int i = 0; i < 3; i++) out[i] = x[i], out[3 + i] = k[0][i], out[9 + i] = x[10 + i];
    out[6] = atan2(2 * (a*b + c*d), 1 - 2 * (b*b + c*c));
    out[7] = asin(2 * (a*c - b*d));
    out[8] = atan2(2 * (a*d + b*c), 1 - 2 * (c*c + d*d));
    out[15] = now += dt;
}

/* Rest until 2 s, climb to 2 m, bank at 8 s, descend, and cut the motors at 17 s while slightly tilted. */
static void control(double t, unsigned *seed, double *u) {
    double height = t < 5 ? 0.1 + (t - 2) * 0.63 : t < 13 ? 2 : 2 - (t - 13) * 0.45;
    double lift = 0.6885 + 0.2 * (height - out[2]) - 0.1 * out[5];
    double roll = 0.06 * ((t > 8 && t < 9 ? 0.2 : t > 15 ? 0.03 : 0) - out[6]) - 0.012 * out[9];
    double pitch = 0.06 * ((t > 11 && t < 12 ? -0.2 : 0) - out[7]) - 0.012 * out[10];
    const double mixed[4] = {lift - roll - pitch, lift - roll + pitch, lift + roll + pitch, lift + roll - pitch};
    for (int i = 0; i < 4; i++) {
        double command = mixed[i] + noise(seed) * 0.004;
        u[i] = t < 2 || t >= 17 || command < 0 ? 0 : command > 1 ? 1 : command;
    }
}

/* The greatest height, and how far the accelerometer is from rest after the landing. */
static void observe(double t, double *figures) {
    if (out[2] > figures[0]) figures[0] = out[2];
    if (t > 19.5) {
        double off = fabs(out[12]) + fabs(out[13]) + fabs(out[14] - 9.80665);
        if (!(off <= figures[1])) figures[1] = isfinite(off) ? off : 1e99;
    }
}
