-- Makes wrk send sixteen requests at once, as TechEmpower's plaintext test does.
local batch

function init()
    batch = string.rep(wrk.format(), 16)
end

function request()
    return batch
end
