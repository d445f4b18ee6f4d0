// Turns the user's moves into requests, with at most one in flight.

const PAUSE = 150 // milliseconds of stillness before drafts are refined
const REACH = 7 // pixels within which a click hits a dot

const state = {query: null, zoom: null, restores: 0}
let clicks = []
let press = null
let serial = 0
let isWaiting = false
let hasChanged = false
let lastChange = 0
let timer

const within = (range, value) => Math.min(Math.max(value, range.start), range.end)

export default function ({controls, brush, plot, star, request, reply}, source) {
  function send() {
    clearTimeout(timer)
    if (isWaiting) return
    // In a notebook, Panel would hold each request back for 50 ms in case another follows.
    plot.document.roots().find((root) => root.debounce)?.setv({debounce: 0}, {sync: false})
    const values = Object.entries(controls).map(([name, each]) => [name, each.value ?? each.active])
    const settings = hasChanged ? {...Object.fromEntries(values), ...state} : null
    request.tags = [JSON.stringify({serial: ++serial, settings, clicks})]
    ;[isWaiting, hasChanged, clicks] = [true, false, []]
  }

  function carryOn() {
    clearTimeout(timer)
    if (hasChanged) send()
    else if (!reply.tags[1]) timer = setTimeout(send, lastChange + PAUSE - performance.now())
  }

  const {x_range: xs, y_range: ys} = plot
  switch (source.event_name ?? source) {
    case reply:
      isWaiting = false
      return carryOn()
    case "document_ready":
    case "mouseenter":
      return carryOn()
    // Bokeh takes a slow start for a press, and then reports neither a pan nor a tap.
    case "press":
      press = {...source, hasMoved: false}
      return
    case "mousemove":
      if (!press) return
      press.hasMoved ||= Math.hypot(source.sx - press.sx, source.sy - press.sy) > REACH / 2
      if (!press.hasMoved) return // falls through
    case "pan":
      state.query = [within(xs, source.x), within(ys, source.y)]
      // The star need not wait for Python.
      if (star.tags[0]) star.data = {x: [state.query[0]], y: [state.query[1]]}
      break
    case "pressup":
    case "doubletap":
    case "tap": {
      const wasDrag = press?.hasMoved
      press = null
      if (wasDrag) return
      if (source.x < xs.start || source.x > xs.end) return
      if (source.y < ys.start || source.y > ys.end) return
      const reach = [
        (REACH * (xs.end - xs.start)) / plot.inner_width,
        (REACH * (ys.end - ys.start)) / plot.inner_height,
      ]
      clicks.push([[source.x, source.y], reach, Number(brush.value)])
      break
    }
    case "rangesupdate":
      state.zoom = [xs.start, xs.end, ys.start, ys.end]
      break
    case controls.x:
    case controls.y:
      state.query = null // falls through
    case "button_click":
      state.restores += 1
      state.zoom = null
      clicks = []
  }
  ;[hasChanged, lastChange] = [true, performance.now()]
  send()
}
