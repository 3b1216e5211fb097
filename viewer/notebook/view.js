// The browser's half of the notebook view: it sends events, and draws the pictures and marks that come back.

const FONT = "system-ui, sans-serif";
const PIXELS_PER_NOTCH = 100;
const SCROLLING_MS = 400;

const css = ([red, green, blue, alpha = 255]) => `rgb(${red} ${green} ${blue} / ${alpha / 255})`;

function drawMark(context, mark) {
  const [left, top, width, height] = mark.box;
  context.fillStyle = css(mark.color);
  context.beginPath();
  if (mark.kind === "Text") {
    context.font = `${mark.size}px ${FONT}`;
    context.fillText(mark.words, left, top + height / 2 + 0.35 * mark.size, width);
  } else if (mark.kind === "Plate") {
    context.roundRect(left, top, width, height, mark.radius);
  } else if (mark.kind === "Polygon") {
    for (const [x, y] of mark.corners) context.lineTo(left + x, top + y);
  } else if (mark.kind === "Strokes") {
    for (const [x0, y0, x1, y1, thickness, isArrow] of mark.segments) {
      const square = Math.atan2(y1 - y0, x1 - x0) + Math.PI / 2;
      const [x, y] = [(Math.cos(square) * thickness) / 2, (Math.sin(square) * thickness) / 2];
      context.moveTo(left + x0 + x, top + y0 + y);
      if (isArrow) context.lineTo(left + x0 - x, top + y0 - y);
      else context.arc(left + x0, top + y0, thickness / 2, square, square + Math.PI);
      context.arc(left + x1, top + y1, isArrow ? 0 : thickness / 2, square + Math.PI, square);
    }
  }
  context.fill();
}

function draw(canvas, view) {
  const context = canvas.getContext("2d");
  // It is not 1 until the kernel has heard of the canvas's size.
  const stretch = canvas.width / (view.box[0] + view.box[2]);
  const scale = stretch * view.scale;
  context.reset();
  context.fillStyle = view.picture ? "white" : css(view.backdrop);
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.scale(stretch, stretch);
  if (view.picture) context.drawImage(view.picture, ...view.box);
  for (const piece of view.pieces.filter(Boolean)) {
    context.setTransform(scale, 0, 0, scale, scale * piece.left, scale * piece.top);
    context.globalAlpha = piece.opacity;
    for (const mark of piece.marks) drawMark(context, mark);
  }
}

function letterWidths() {
  const context = document.createElement("canvas").getContext("2d");
  context.font = `100px ${FONT}`;
  return Array.from({ length: 128 }, (_, code) => context.measureText(String.fromCharCode(code)).width / 100);
}

// Events go in one message for each of the browser's frames, with a run of moves as one.
function sender(model) {
  let batch = [];
  const flush = () => batch.length && model.send(batch.splice(0));
  return (message, atOnce = false) => {
    const last = batch.at(-1);
    if (message.kind === "pointermove" && last?.kind === "pointermove") {
      message.step = message.step.map((part, axis) => part + last.step[axis]);
      batch.pop();
    }
    if (batch.push(message) === 1 && !atOnce) setTimeout(flush, 15);
    if (atOnce) flush();
  };
}

function heldWith(event) {
  // Command counts as Ctrl. AltGr, which some systems report as Ctrl and Alt, only types.
  const types = event.getModifierState("AltGraph");
  const held = { ctrl: (event.ctrlKey || event.metaKey) && !types, alt: event.altKey && !types, shift: event.shiftKey };
  return Object.keys(held).filter((name) => held[name]);
}

function listenToKeys(send, on, ctrlKeys) {
  const names = new Map(); // so that a key goes up under the name it went down with
  on("keydown", (event) => {
    const held = heldWith(event);
    const isLatin = event.key.length > 1 || event.key < "\x7f" || !event.code.startsWith("Key");
    const name = (isLatin ? event.key : event.code.slice(3)).replace("Arrow", "").toLowerCase();
    // Running, saving and leaving the cell stay the notebook's, and zooming and tabs the browser's.
    if (held.includes("ctrl") ? !ctrlKeys.includes(name) : held.length && ["enter", "tab"].includes(name)) return;
    event.preventDefault();
    event.stopPropagation();
    names.set(event.code, name);
    send({ kind: "keydown", name, key: event.key, held, repeated: event.repeat });
  });
  on("keyup", (event) => send({ kind: "keyup", name: names.get(event.code) ?? event.key, held: heldWith(event) }));
  on("blur", () => send({ kind: "blur" }));
  // Flight keys go by position, in the browsers that tell the layout.
  navigator.keyboard?.getLayoutMap().then((layout) => {
    const letters = [...layout].filter(([code]) => code.startsWith("Key"));
    send({ kind: "layout", keysAt: Object.fromEntries(letters.map(([code, key]) => [code.slice(3).toLowerCase(), key])) });
  }, () => {});
}

function listenToPointer(canvas, send, on, signal) {
  const place = (event) => {
    const scale = canvas.width / canvas.clientWidth;
    const scaled = (...parts) => parts.map((part) => Math.round(part * scale));
    return { at: scaled(event.offsetX, event.offsetY), step: scaled(event.movementX, event.movementY), held: heldWith(event) };
  };
  for (const kind of ["pointerdown", "pointermove", "pointerup"]) {
    on(kind, (event) => {
      if (kind === "pointerdown" && !document.pointerLockElement) canvas.setPointerCapture(event.pointerId);
      send({ kind, button: event.button, ...place(event) });
    });
  }
  // The notebook would select cells, or open its menu.
  for (const kind of ["mousedown", "contextmenu"]) {
    on(kind, (event) => {
      event.preventDefault();
      event.stopPropagation();
      canvas.focus({ preventScroll: true });
    });
  }
  on("pointercancel", () => send({ kind: "blur" }));
  // A wheel that was already scrolling the page goes on doing so as the view passes under it.
  let scrolledAt = -Infinity;
  window.addEventListener("wheel", (event) => event.defaultPrevented || (scrolledAt = event.timeStamp), { signal, passive: true });
  on("wheel", (event) => {
    if (event.timeStamp - scrolledAt < SCROLLING_MS) return;
    event.preventDefault();
    const notches = -event.deltaY / (event.deltaMode ? 3 : PIXELS_PER_NOTCH);
    send({ kind: "pointermove", ...place(event) });
    send({ kind: "wheel", notches, held: heldWith(event).filter((name) => name !== "ctrl") }); // a pinch adds Ctrl
  });
}

function render({ model, el }) {
  const canvas = Object.assign(document.createElement("canvas"), { tabIndex: 0, className: "zoetrope" });
  const [width, height] = model.get("_size");
  canvas.style.cssText = `width:100%; max-width:${width}px; aspect-ratio:${width}/${height}; touch-action:none`;
  const hider = document.createElement("style");
  const controller = new AbortController();
  const { signal } = controller;
  const on = (kind, listener) => canvas.addEventListener(kind, listener, { signal, passive: false });
  const [send, id, view] = [sender(model), String(Math.random()), {}];
  let decoded = Promise.resolve();
  el.append(canvas, hider);
  listenToKeys(send, on, model.get("_ctrl_keys"));
  listenToPointer(canvas, send, on, signal);

  async function show(message, files) {
    // A piece that was sent before comes as its place in the last list.
    const pieces = message.pieces?.map((piece) => (typeof piece === "number" ? view.pieces?.[piece] : piece));
    if (files?.length) {
      const picture = await createImageBitmap(new Blob([files[0]]));
      view.picture?.close();
      view.picture = picture;
      canvas.dataset.sharp = message.sharp;
      hider.textContent ||= `.${model.get("_saved_class")} { display: none !important }`;
    }
    if (message.holdsCursor && !view.holdsCursor) canvas.requestPointerLock();
    if (message.holdsCursor === false && view.holdsCursor) document.exitPointerLock();
    Object.assign(view, message, pieces && { pieces });
    if (view.pieces) draw(canvas, view);
  }
  const receive = (message, files) => {
    const answer = () => send({ kind: "answer", number: message.number }, true);
    decoded = decoded.then(() => show(message, files)).then(answer, answer);
  };
  model.on("msg:custom", receive);
  document.addEventListener("pointerlockchange", () => view.holdsCursor && !document.pointerLockElement && send({ kind: "blur" }), { signal });

  const resizes = new ResizeObserver(() => {
    if (!canvas.clientWidth) return;
    const scale = Math.min(window.devicePixelRatio, 2);
    const at = [canvas.clientWidth, (canvas.clientWidth * height) / width].map((side) => Math.round(side * scale));
    [canvas.width, canvas.height] = at;
    if (view.pieces) draw(canvas, view);
    send({ kind: "resize", at, scale, widths: letterWidths() });
  });
  let inSight = false;
  const tellSight = () => send({ kind: inSight && !document.hidden ? "shown" : "hidden", id }, true);
  const sights = new IntersectionObserver((entries) => {
    inSight = entries.at(-1).isIntersecting;
    tellSight();
  });
  document.addEventListener("visibilitychange", tellSight, { signal });
  resizes.observe(canvas);
  sights.observe(canvas);

  return () => {
    controller.abort();
    resizes.disconnect();
    sights.disconnect();
    model.off("msg:custom", receive);
    hider.remove();
    if (model.widget_manager && model.comm_live !== false) send({ kind: "hidden", id }, true);
  };
}

export default { render };
