/* Sends one frame again and again over loopback, and waits for each answer; or is the bare echo that answers.
 * Usage: frames udp|tcp PORT COUNT HEX prints the seconds of a frame and the size of an answer.
 *        frames udp|tcp 0 SIZE prints its port, and answers each frame with SIZE bytes. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int main(int count, char **arguments) {
    const int is_tcp = !strcmp(arguments[1], "tcp"), number = atoi(arguments[3]), on = 1;
    struct sockaddr_in address = {AF_INET, htons(atoi(arguments[2])), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *place = (struct sockaddr *)&address;
    socklen_t size = sizeof address;
    int link = socket(AF_INET, is_tcp ? SOCK_STREAM : SOCK_DGRAM, 0);
    unsigned char frame[999], answer[4096] = {0};
    if (is_tcp) setsockopt(link, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);

    if (count == 4) {
        if (bind(link, place, size) || getsockname(link, place, &size) || (is_tcp && listen(link, 1))) return 1;
        fprintf(stderr, "waiting on 127.0.0.1:%d\n", ntohs(address.sin_port));
        if (is_tcp) link = accept(link, NULL, NULL), send(link, answer, number, 0);
        while (recvfrom(link, frame, sizeof frame, 0, is_tcp ? NULL : place, &size) > 0)
            sendto(link, answer, number, 0, is_tcp ? NULL : place, is_tcp ? 0 : size);
        return 0;
    }

    size_t length = 0;
    while (sscanf(arguments[4] + 2 * length, "%2hhx", frame + length) == 1) length++;
    if (connect(link, place, size) || (is_tcp && recv(link, answer, sizeof answer, 0) <= 0)) return 1;
    struct timespec began, ended;
    long bytes = 0;
    clock_gettime(CLOCK_MONOTONIC, &began);
    for (int counter = 0; counter < number; counter++) {
        if (!is_tcp) memcpy(frame + 4, &counter, sizeof counter);
        send(link, frame, length, 0);
        bytes += recv(link, answer, sizeof answer, 0);
    }
    clock_gettime(CLOCK_MONOTONIC, &ended);
    printf("%g %ld\n", (ended.tv_sec - began.tv_sec + 1e-9 * (ended.tv_nsec - began.tv_nsec)) / number, bytes / number);
}
