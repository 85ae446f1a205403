# A team's server with its web pages. docs/docker.md says how to start it.
services:
  scorewire:
    build: .
    image: scorewire
    command: serve --listen 0.0.0.0:50051 --http 0.0.0.0:8443 --data-dir /data --max-memory 4
    ports:
      - "50051:50051"
      - "8443:8443"
    volumes:
      - data:/data
    # The server stays within its idle size plus 1.5 times --max-memory, which is in GiB.
    mem_limit: 7g
    restart: unless-stopped

volumes:
  data:
