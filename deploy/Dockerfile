# From the project's root: docker build --file deploy/Dockerfile --tag kiln .
ARG BASE_IMAGE=debian:12-slim
# Any image with /bin/micromamba, which fetches the denoiser.
ARG MICROMAMBA_IMAGE=mambaorg/micromamba:2

FROM ${MICROMAMBA_IMAGE} AS micromamba

FROM ${BASE_IMAGE} AS build
ENV LANG=C.UTF-8
WORKDIR /kiln
COPY scripts/install-packages scripts/packages.txt scripts/
RUN scripts/install-packages build package && apt-get install --yes --no-install-recommends ca-certificates
COPY --from=micromamba /bin/micromamba /usr/local/bin/
COPY scripts/install-denoiser scripts/install-from-conda scripts/
RUN scripts/install-denoiser
COPY . .
# CI=true makes warnings errors.
ARG CI
ARG CMAKE_BUILD_PARALLEL_LEVEL
RUN --mount=type=cache,target=/root/.cache/ccache scripts/package

# With --target package --output FOLDER, this gives the Debian package alone.
FROM scratch AS package
COPY --from=build /kiln/build/package/*.deb /

FROM ${BASE_IMAGE}
# Only a client needs ffmpeg, and only to write video.
ARG EXTRA_PACKAGES
# The state folder is open to every user id, so that a client can run as the owner of its files. What Kiln makes in
# it is private.
RUN --mount=from=package,target=/mnt \
    useradd --uid 10001 --user-group --home-dir /var/lib/kiln --shell /usr/sbin/nologin kiln \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends /mnt/*.deb curl ${EXTRA_PACKAGES} \
    && apt-get clean && rm -rf /var/lib/apt/lists/* \
    && install -d -m 1777 /var/lib/kiln \
    && install -d -o kiln -g kiln /etc/kiln
COPY deploy/container/ /usr/local/bin/
ENV KILN_HOME=/var/lib/kiln
USER 10001:10001
WORKDIR /var/lib/kiln
EXPOSE 7420 7421
ENTRYPOINT ["kiln"]
CMD ["--help"]
