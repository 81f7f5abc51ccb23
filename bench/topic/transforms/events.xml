<transform>
  <source name="events" connection="bus" topic="${TOPIC}"/>
  <table connection="analytics" name="${TABLE}"/>
</transform>
