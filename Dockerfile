# The build downloads the models; the container never uses the network.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/memstone ./cmd/memstone \
 && /out/memstone models pull --dir /out/models \
 && chmod -R a+rX /out && mkdir /data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out /opt/memstone
COPY --from=build --chown=nonroot:nonroot /data /data
COPY LICENSE NOTICE /opt/memstone/
ENV MEMSTONE_STORE=/data/store MEMSTONE_CACHE=/data/cache MEMSTONE_MODELS_DIR=/opt/memstone/models
VOLUME /data
EXPOSE 7421
ENTRYPOINT ["/opt/memstone/memstone"]
CMD ["serve", "--addr", "0.0.0.0:7421"]
