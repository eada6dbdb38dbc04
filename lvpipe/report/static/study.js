const BEAT_MS = 1200;
const byId = (id) => document.getElementById(id);

// A picture holds a row of tiles for each frame.
function startPlayer(player) {
  const frames = Number(player.dataset.frames);
  const slider = byId("frame");
  const sheets = [...document.querySelectorAll("[data-picture]")].map((tiles) => {
    const image = Object.assign(new Image(), { src: tiles.dataset.picture, onload: () => show(slider.valueAsNumber) });
    return { image, canvases: [...tiles.querySelectorAll("canvas")] };
  });
  let timer = null;

  function show(frame) {
    slider.value = frame;
    byId("shown").textContent = `Frame ${frame}`;
    byId("cursor").setAttribute("d", `M${(100 * frame) / Math.max(frames - 1, 1)} 0V50`);
    for (const { image, canvases } of sheets.filter((sheet) => sheet.image.naturalWidth)) {
      const [width, height] = [image.naturalWidth / canvases.length, image.naturalHeight / frames];
      canvases.forEach((canvas, index) => {
        Object.assign(canvas, { width, height });
        canvas.getContext("2d").drawImage(image, -index * width, -frame * height);
      });
    }
  }

  function play(isPlaying) {
    clearInterval(timer);
    timer = isPlaying ? setInterval(() => show((slider.valueAsNumber + 1) % frames), BEAT_MS / frames) : null;
    byId("play").textContent = isPlaying ? "Pause" : "Play";
  }

  function hold(frame) {
    play(false);
    show(frame);
  }

  byId("play").onclick = () => play(timer === null);
  slider.oninput = () => hold(slider.valueAsNumber);
  for (const button of player.querySelectorAll("[data-frame]")) button.onclick = () => hold(Number(button.dataset.frame));
  play(frames > 1);
}

function startReview(review) {
  async function decide(decision, body) {
    const headers = { "X-Review-Token": review.dataset.token, "X-Run": review.dataset.run };
    const response = await fetch(decision, { method: "POST", headers, body }).catch(() => null);
    if (!response?.ok) {
      const cause = response ? await response.text() : "The review server has stopped.";
      Object.assign(byId("problem"), { hidden: false, textContent: `Not saved. ${cause}` });
    } else if (decision === "accept" || decision === "refuse") {
      location.assign(review.dataset.next);
    } else {
      location.reload();
    }
  }

  const buttons = [...review.querySelectorAll("button")];
  for (const button of buttons) {
    const { decision } = button.dataset;
    button.onclick = () => (decision ? decide(decision) : location.assign(review.dataset.next));
  }
  byId("mask").onchange = (event) => decide("correct", event.target.files[0]);
  addEventListener("keydown", (event) => {
    // Ctrl-R reloads and a held key repeats. Neither is a decision.
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    buttons.find((button) => button.dataset.key === event.key.toLowerCase())?.click();
  });
}

if (byId("player")) startPlayer(byId("player"));
if (byId("review")) startReview(byId("review"));
